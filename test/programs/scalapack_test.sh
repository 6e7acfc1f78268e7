#!/bin/sh
# ScaLAPACK's own test of LU, on four ranks that share the simulated GPUs. usage: scalapack_test.sh LIBRARY
set -eu
tests=/usr/lib/$(cc -print-multiarch)/scalapack/openmpi-tests
if [ ! -x "$tests/xdlu" ]; then
  echo 'skipped: no scalapack-mpi-test; ./dev programs installs it'
  exit 77
fi
library=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A count, and then the values, of each of: M and N, the block size, the right-hand sides and their block size, P and Q.
printf '%s\n' "'LU'" "'gpublas'" "'LU.out'" 6 1 60 60 2 '5 16' 1 3 1 2 2 '2 1' '2 4' 1.0 F >LU.dat
OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 GPUBLAS_MODE=gpu GPUBLAS_LOG=summary \
  mpirun --oversubscribe -np 4 env LD_PRELOAD="$library" "$tests/xdlu" >output 2>&1 || true
cat output
grep -q ' 4 tests completed and passed' output
[ "$(grep -cE '^gpublas\[[0-3]\]: dgemm +gpu ' output)" = 1 ]
grep -q 'these are the calls of 4 processes' output
