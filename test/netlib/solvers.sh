#!/bin/sh
# Netlib's tests of the LAPACK routines that we export, with those on a GPU. The BLAS stays Netlib's, since millions of
# tiny calls would take too long there. usage: solvers.sh LIBRARY s|d|c|z [GPU_PROBE]
set -eu
library=$(realpath "$1")
descriptions=$(realpath "$(dirname "$0")/../../src/routines/lapack.ini")
# shellcheck source=test/netlib/common.sh
. "$(dirname "$0")/common.sh"
skip_without lapack/xlintsts liblapack-test
if [ $# = 3 ] && ! "$3"; then
  echo 'skipped: no GPU'
  exit 77
fi
precision=$2

# usage: run PROGRAM LINES_THAT_PASS
run() {
  # Netlib's block sizes mean nothing on the GPU, so one is enough.
  sed -E 's/^[0-9]( +Number of (values of NB|parameter values))/1\1/' >one_block_size
  LD_PRELOAD="$netlib/blas/libblas.so.3 $library" "$netlib/lapack/$1$precision" <one_block_size >output 2>summary
  if grep -iE 'fail|fatal|error code|\*\*\*' output || [ "$(grep -c ' passed the ' output)" -lt "$2" ] ||
    ! grep -q 'End of tests' output || grep -E 'GPU failed|no usable' summary; then
    cat output summary
    exit 1
  fi
  tee -a summaries <summary
}

# The lines before the first set of routines, and those for LU, Cholesky (also pivoted and packed), indefinite matrices,
# triangles, QR and least squares.
awk '/^[SDCZ]GE / { listing = 1 } !listing || /^.(GE|PO|PS|PP|SY|HE|TR|QR|QP|QT|LS)( |$)/' "$netlib/lapack/${precision}test.in" >input
run xlintst 26 <input
# These tests reach sytri only through sytri2, whose row gets its bytes.
awk -v name="${precision}sytri2" '$2 == name && $6 > 0 { found = 1 } END { exit !found }' summary
run xeigtst 3 <"$netlib/lapack/sep.in"
run xeigtst 1 <"$netlib/lapack/${precision}sg.in"
run xeigtst 3 <"$netlib/lapack/svd.in"
head -n 18 "$netlib/lapack/${precision}ed.in" | run xeigtst 4
unreached='sytri|hetri|geevx|geesx'
# In the other precisions this set takes minutes, most of them in the host's trsyl3.
if [ "$precision" = s ] || [ -n "${NETLIB_SLOW_SETS-}" ]; then
  run xeigtst 2 <"$netlib/lapack/${precision}ec.in"
else
  echo 'skipped: the tests of trsyl, unless NETLIB_SLOW_SETS=1'
  unreached="$unreached|trsyl"
fi

# Each routine that is described must have run on the GPU.
sed -n 's/^names = //p' "$descriptions" | tr ' ' '\n' | grep "^$precision" | grep -vE "^.($unreached)$" |
  while read -r routine; do
    grep -qE "^gpublas: $routine +gpu " summaries || { echo "$routine never ran on the GPU" && exit 1; }
  done
