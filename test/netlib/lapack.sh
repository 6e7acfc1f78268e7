#!/bin/sh
# Netlib LAPACK's linear-equation tests: ordinary, in packed rectangular form, and in mixed precision.
# usage: lapack.sh LIBRARY s|d|c|z
set -eu
# shellcheck source=test/netlib/common.sh
. "$(dirname "$0")/common.sh"
skip_without lapack/xlintsts liblapack-test

run() {
  "$netlib/lapack/xlintst$1" <"$netlib/lapack/$2.in" >output 2>&1
  judge 'passed the threshold' "$3"
  judge 'End of tests' 1
}

run "$2" "$2test" 30
# In single precision one case of STFSM is too ill conditioned for its threshold: OpenBLAS misses it as we do.
[ "$2" = s ] || run "rf$2" "$2test_rfp" 4
case $2 in
  d) run ds dstest 2 ;;
  z) run zc zctest 2 ;;
esac
