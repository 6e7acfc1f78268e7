#!/bin/sh
# Figures are measured, and a page's tables are made from them. usage: figures_test.sh COMMAND FIGURES
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"

python3 -B "$2" --command "$1" --folder "$root" --commit abc --cores 1 small
printf '%s\n' case,peer,seconds a,gpublas,0.0009996 a,openblas,1.5 b,gpublas,0.25 >"$root/calls.csv"
printf '%s\n' program,group,scale,kind,seconds,results a,own,1,alone,8, a,own,1,warm,1, b,own,1,alone,1, b,own,1,warm,2, \
  >"$root/own.csv"
printf '<!-- figures: %s -->\nstale\n<!-- end -->\nprose\n' small calls own conditions >"$root/page.md"
python3 -B "$(dirname "$2")/tables.py" "$root" "$root/page.md"
tr -d '`' <"$root/page.md" | tr '|' : | expect '^: dgemm:64 (: [0-9.,]+ ){3}:$' '^: a : 1.00 : 1,500 : 1,501 :$' \
  '^: b : 250 :  :  :$' '^: Geometric mean :  :  : 2.00 :$' '; OpenBLAS 0[.].*; commit abc[.]$'
[ "$(grep -c '^prose$' "$root/page.md")" = 4 ]
if grep stale "$root/page.md"; then exit 1; fi
