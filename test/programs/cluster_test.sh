#!/bin/sh
# HPL and ScaLAPACK's solvers have small residuals on ranks that share a GPU. usage: cluster_test.sh COMMAND CLUSTER
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
needs command -v hpcc
needs command -v gfortran
needs test -e "/usr/lib/$(cc -print-multiarch)/libscalapack-openmpi.so"

GPUBLAS_MODE=gpu GPUBLAS_LOG=summary python3 -B "$2" --command "$1" --order 100 --blocks 16,40 --ranks 2 --side gpublas \
  >"$root/table" 2>"$root/log" || { cat "$root/table" "$root/log" && exit 1; }
expect '^hpl,100,2,16,gpublas,' '^lu,100,2,40,gpublas,' '^cholesky,100,2,40,gpublas,' '^eigen,100,2,40,gpublas,' <"$root/table"
[ "$(grep -c ': dgemm  *gpu ' "$root/log")" = 4 ]
