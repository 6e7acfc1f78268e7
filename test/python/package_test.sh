#!/bin/sh
# The tests of the package that PYTHON imports. usage: package_test.sh PYTHON GPU_PROBE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$2" || skip 'no GPU'
needs "$1" -c 'import IPython, pytest, scipy, threadpoolctl'
tests=$(cd "$(dirname "$0")" && pwd)
cd "$root"
"$1" -m pytest -q -rs -p no:cacheprovider --rootdir "$tests" "$tests"
