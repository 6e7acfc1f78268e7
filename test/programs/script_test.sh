#!/bin/sh
# A Python script under `gpublas run`. usage: script_test.sh COMMAND PYTHON SCRIPT GPU_PROBE MODULE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$4" || skip 'no GPU'
"$2" -c "import $5" 2>/dev/null || skip "$2 has no $5"
"$1" run -- "$2" -W ignore "$3"
