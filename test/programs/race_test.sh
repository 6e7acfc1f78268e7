#!/bin/sh
# The benchmarks of whole programs, of accuracy and of reuse run, and the first notices a wrong result.
# usage: race_test.sh COMMAND PYTHON RACE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
command=$1 python=$2 bench=$(dirname "$3")
needs "$python" -c 'import scipy'
race() { "$python" -B "$bench/race.py" --command "$command" --scale 0.001 --rounds 1 --cores 2 "$@"; }

race --reuse --csv "$root/runs" short_script thread_pool subspace_iteration | expect '^thread_pool( +[0-9.]+){6}$'
race --csv "$root/runs" --add --runs alone,warm short_script self_consistent_field
[ "$(grep -c '^short_script,' "$root/runs")" = 6 ]
if race --csv "$root/runs" --add --scale 0.002 short_script; then exit 1; fi

cat >"$root/known" <<'END'
program,group,scale,kind,seconds,results
one,own,1,alone,8,
one,own,1,warm,100,
one,own,1,warm,1,
one,own,1,warm,2,
one,own,1,cold,4,
one,own,1,profile,0.5,
two,own,1,alone,1,
two,own,1,warm,1,
two,own,1,cold,2,
END
race --from-csv "$root/known" | expect '^one +8.00 +2.00 +4.00 +4.00 +2.00 +16.00$' '^two .* 0.50 +-$' \
  '^own \(2\): geometric mean 2.00, cold 1.00, worst 0.50 \(two\)$'
"$python" -B "$bench/chart.py" race "$root/chart.svg" "$root/known"
expect 'geometric mean 2.00' <"$root/chart.svg"

"$python" "$bench/accuracy.py" --command "$command" --scale 0.02 float32 | expect '^random, k = 80( +0[.][0-9]+){3}$'
"$python" "$bench/routing.py" --command "$command" --order 300 --rounds 1 iterative | expect '^cg( +[0-9.]+){3}$'
"$python" "$bench/routing.py" --command "$command" --order 300 --rounds 1 rewrites | expect '^a row( +[0-9.]+){3}$'

printf '#!/bin/sh\necho 1.5\n' >"$root/wrong"
chmod +x "$root/wrong"
if race --command "$root/wrong" short_script >"$root/message"; then exit 1; fi
expect 'FAILED.* in a cold run \[1.5\]' <"$root/message"
