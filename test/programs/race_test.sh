#!/bin/sh
# The benchmarks of whole programs, of accuracy and of reuse run, and the first notices a wrong result.
# usage: race_test.sh COMMAND PYTHON RACE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
"$2" -c 'import scipy' 2>/dev/null || skip "$2 has no scipy"
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

"$2" "$3" --command "$1" --scale 0.01 --rounds 1 --reuse --workers 3 --csv "$folder/figures" \
  short_script thread_pool self_consistent_field subspace_iteration
"$2" "$3" --from-csv "$folder/figures" | grep '^geometric mean [0-9]'

bench=$(dirname "$3")
"$2" "$bench/accuracy.py" --command "$1" --scale 0.02 float32 | expect '^random, k = 80( +0[.][0-9]+){3}$'
"$2" "$bench/routing.py" --command "$1" --order 300 --rounds 1 iterative | expect '^cg( +[0-9.]+){3}$'
"$2" "$bench/routing.py" --command "$1" --order 300 --rounds 1 rewrites | expect '^a row( +[0-9.]+){3}$'

printf '#!/bin/sh\necho 1.5\n' >"$folder/wrong"
chmod +x "$folder/wrong"
if "$2" "$3" --command "$folder/wrong" --scale 0.01 short_script 2>"$folder/message"; then exit 1; fi
grep "in a run 'cold' \[1.5\]" "$folder/message"
