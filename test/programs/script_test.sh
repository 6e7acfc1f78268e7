#!/bin/sh
# A Python script under `gpublas run`. usage: script_test.sh COMMAND PYTHON SCRIPT GPU_PROBE MODULE [ARGUMENT]...
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$4" || skip 'no GPU'
"$2" -c "import $5" 2>/dev/null || skip "$2 has no $5"
command=$1 python=$2 script=$3
shift 5
"$command" run -- "$python" -W ignore "$script" "$@"
