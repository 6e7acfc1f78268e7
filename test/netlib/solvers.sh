#!/bin/sh
# Netlib's tests of the LAPACK routines that we export, with those on a GPU. The BLAS stays Netlib's, since millions of
# tiny calls would take too long there. usage: solvers.sh LIBRARY s|d|c|z [GPU_PROBE]
set -eu
library=$(realpath "$1")
# shellcheck source=test/netlib/common.sh
. "$(dirname "$0")/common.sh"
skip_without lapack/xlintsts liblapack-test
if [ $# = 3 ] && ! "$3"; then
  echo 'skipped: no GPU'
  exit 77
fi
precision=$2

# usage: run PROGRAM LINES_THAT_PASS ROUTINE...
run() {
  LD_PRELOAD="$netlib/blas/libblas.so.3 $library" "$netlib/lapack/$1$precision" >output 2>summary
  if grep -iE 'fail|fatal|error code|\*\*\*' output || [ "$(grep -c ' passed the ' output)" -lt "$2" ] ||
    ! grep -q 'End of tests' output || grep -E 'GPU failed|no usable' summary; then
    cat output summary
    exit 1
  fi
  shift 2
  cat summary
  for routine; do grep -qE "^gpublas: $precision($routine) +gpu " summary; done
}

# The lines before the first set of routines, and those for LU, Cholesky and QR.
awk '/^[SDCZ]GE / { listing = 1 } !listing || /^.(GE|PO|QR) /' "$netlib/lapack/${precision}test.in" >input
run xlintst 10 getrf getrs gesv potrf potrs posv geqrf 'orgqr|ungqr' <input
run xeigtst 11 'syevd|heevd' <"$netlib/lapack/sep.in"
