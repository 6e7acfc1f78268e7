#!/bin/sh
# NumPy's or SciPy's own tests, under `gpublas run`. usage: wheel_test.sh COMMAND PYTHON numpy|scipy GPU_PROBE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$2" -c "import $3, hypothesis, pytest" 2>/dev/null || skip "no $3 wheel; ./dev programs installs it"
place=host
if [ "${GPUBLAS_MODE-}" = gpu ]; then
  "$4" || skip 'no GPU'
  place=gpu
fi
cd "$root"

command=$1
python=$2
# The summary shows that the calls came to us, and that the CPU's went on to the wheel's own OpenBLAS.
passes() {
  status=0
  "$command" run --log summary -- "$python" -m pytest -q -p no:cacheprovider -W ignore -m 'not slow' "$@" >output 2>&1 || status=$?
  tail -n 100 output
  [ "$status" = 0 ]
  grep -qE "^gpublas: dgemm +$place " output
  [ "$place" = gpu ] || grep -q 'host BLAS .*libscipy_openblas' output
}

ran_in_place() { for routine; do grep -qE "^gpublas: $routine +$place " output; done; }

if [ "$3" = numpy ]; then
  passes --pyargs numpy.linalg
  ran_in_place dgesv dpotrf dgeqrf dorgqr dsyevd dgesdd dgelsd dgeev
  passes --pyargs numpy._core.tests.test_multiarray -k 'matmul or dot or inner or matvec'
elif [ "$place" = gpu ]; then
  passes --pyargs scipy.linalg
  ran_in_place dgetri dgecon dsytrf dgeqp3 dgelsy dgesvd dsyevr dsygvd dgees
else
  passes --pyargs scipy.linalg.tests.test_blas scipy.linalg.tests.test_fblas scipy.linalg.tests.test_cython_blas
fi
