#!/bin/sh
# One of the scripts here, with a library preloaded. usage: run.sh LIBRARY PYTHON GPU_PROBE SCRIPT [ARGUMENT]...
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
library=$1 python=$2
"$3" || skip 'no GPU'
"$python" -c 'import scipy' 2>/dev/null || skip "$python has no scipy"
shift 3
LD_PRELOAD=$library "$python" -W ignore "$@"
