#!/bin/sh
# A package's own linear-algebra tests end under gpublas, in whatever GPUBLAS_MODE is set, as they do without it.
# usage: upstream_test.sh COMMAND PYTHON numpy|scipy|torch
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$2" -c "import $3, hypothesis, pytest" 2>/dev/null || skip "no $3; ./dev libraries installs it"
here=$(cd "$(dirname "$0")" && pwd)
command=$1 python=$2
cd "$root"

if [ "$3" = torch ]; then
  "$python" -W ignore "$here/torch_samples.py" record results
  "$command" run --log summary -- "$python" -W ignore "$here/torch_samples.py" compare results 2>log
  place=host
  [ "${GPUBLAS_MODE-}" != gpu ] || place=gpu
  expect "dgemm +$place" "zdotc +$place" "dgetrf +$place" <log
  exit
fi

# usage: outcomes [LAUNCHER]...
outcomes() {
  # shellcheck disable=SC2086 # One word a module.
  "$@" "$python" -m pytest -q -rA --tb=short -p no:cacheprovider -m 'not slow' --pyargs $modules >output 2>&1 || true
  sed -n '/= FAILURES =/,/= PASSES =/p' output | head -n 200 >&2
  tail -n 1 output >&2
  grep -E '^(PASSED|FAILED|ERROR|XFAIL|XPASS) ' output | sed 's/ - .*//' | sort
}

"$python" -c "import $3.linalg.tests" 2>/dev/null || skip "this $3 comes without its tests"
modules=$3.linalg
[ "$3" = scipy ] || modules="$modules numpy._core.tests.test_einsum numpy.matrixlib numpy.polynomial"
outcomes >alone
outcomes "$command" run -- >preloaded
grep -q PASSED alone
diff alone preloaded
