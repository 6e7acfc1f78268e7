#!/bin/sh
# Figures are measured, and a page's tables are made from them. usage: figures_test.sh COMMAND FIGURES PYTHON
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"

needs "$3" -c 'import scipy'
"$3" -B "$2" --command "$1" --folder "$root" --commit abc --cores 1 --scale 0.01 small errors solvers reuse rewrites pools
printf '%s\n' case,peer,seconds a,gpublas,0.0009996 a,openblas,9 a,openblas,1.5 a,openblas,1 b,gpublas,0.25 >"$root/calls.csv"
printf '%s\n' program,group,scale,kind,seconds,results a,own,1,alone,8, a,own,1,warm,1, b,own,1,alone,1, b,own,1,warm,2, \
  >"$root/own.csv"
cp "$root/small.txt" "$root/calls.txt"
cp "$root/small.txt" "$root/own.txt"
printf '<!-- figures: %s -->\nstale\n<!-- end -->\nprose\n' small errors solvers reuse rewrites pools calls own conditions \
  unmeasured >"$root/page.md"
python3 -B "$(dirname "$2")/tables.py" "$root" "$root/page.md"
tr -d '`' <"$root/page.md" | tr '|' : | expect '^: dgemm:64 (: [0-9.,]+ ){3}:$' '^: a : 1.00 : 1,500 : 1,501 :$' \
  '^: b : 250 :  :  :$' '^: Geometric mean :  :  : 2.00 :$' '; OpenBLAS 0[.].*; commit abc[.]$' \
  '^: drift (: [-0-9.e]+ ){6}:$' '^: gramian (: [0-9.,]+ ){3}:$' '^: cg (: [0-9.,]+ ){3}:$' '^: spawn_4_per_core (: [0-9.]+ ){3}:$' \
  '^: all, every tenth (: [0-9.,]+ ){3}:$'
[ "$(grep -c '^prose$' "$root/page.md")" = 10 ]
[ "$(grep -B1 stale "$root/page.md" | head -n -1)" = '<!-- figures: unmeasured -->' ]
