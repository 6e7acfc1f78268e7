#!/bin/sh
# usage: service_test.sh PYTHON GPU_PROBE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$2" || skip 'no GPU'
needs "$1" -c 'import numpy, pytest, threadpoolctl'
tests=$(cd "$(dirname "$0")" && pwd)
cd "$root"
"$1" -m pytest -q -rs -p no:cacheprovider --rootdir "$tests" "$tests"
