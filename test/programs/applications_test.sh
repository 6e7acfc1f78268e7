#!/bin/sh
# Each application of the race gives the results that it gives alone, with its calls forced to the GPU.
# usage: applications_test.sh COMMAND PYTHON RACE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
needs command -v xtb
needs "$2" -c 'import faiss'

GPUBLAS_MODE=gpu "$2" -B "$3" --command "$1" --scale 0.001 --cores 1 --rounds 1 --runs alone,profile --profiles "$root" \
  applications mopac_long >"$root/table" || { cat "$root/table" && exit 1; }
cat "$root/table"
if grep skipped "$root/table"; then exit 1; fi
for name in xtb mopac pyscf csdp cvxopt octave_cholmod capytaine faiss_index gemma r_mgcv quantum_espresso elk; do
  expect '"ran_on": "gpu"' <"$root/$name.json"
done
