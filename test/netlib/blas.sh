#!/bin/sh
# Netlib's 24 BLAS and CBLAS test programs, error exits included. usage: blas.sh LIBRARY [GPU_PROBE]
set -eu
# shellcheck source=test/netlib/common.sh
. "$(dirname "$0")/common.sh"
skip_without blas/xblat1s libblas-test
if [ $# = 2 ] && ! "$2"; then
  echo 'skipped: no GPU'
  exit 77
fi

for p in s d c z; do
  for program in "xblat1$p" "x${p}cblat1"; do
    "$netlib/blas/$program" >output 2>&1
    judge PASS 10
  done
  for level in 2 3; do
    "$netlib/blas/xblat$level$p" <"$netlib/blas/${p}blat$level.in" >output 2>&1
    cat "${p}blat$level.out" >>output
    judge 'PASSED THE TESTS OF ERROR-EXITS' 6
    judge 'END OF TESTS' 1
    "$netlib/blas/x${p}cblat$level" <"$netlib/blas/${p}in$level" >output 2>&1
    judge 'PASSED THE TESTS OF ERROR-EXITS' 6
    judge 'END OF TESTS' 1
  done
done
