#!/bin/sh
# The benchmark of whole programs runs, and notices a wrong result. usage: race_test.sh COMMAND PYTHON RACE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$2" -c 'import scipy' 2>/dev/null || skip "$2 has no scipy"
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

"$2" "$3" --command "$1" --scale 0.01 --rounds 1 --csv "$folder/figures" \
  short_script thread_pool self_consistent_field subspace_iteration
"$2" "$3" --from-csv "$folder/figures" | grep '^geometric mean [0-9]'

printf '#!/bin/sh\necho 1.5\n' >"$folder/wrong"
chmod +x "$folder/wrong"
if "$2" "$3" --command "$folder/wrong" --scale 0.01 short_script 2>"$folder/message"; then exit 1; fi
grep 'and with gpublas \[1.5\]' "$folder/message"
