#!/bin/sh
# cuSOLVER's geev needs CPU memory, so a job that has none to spare gets the host's.
# usage: scarce_memory_test.sh LIBRARY PYTHON
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
needs "$2" -c 'import numpy'
unshare --map-root-user --mount true || skip 'no namespace in which to replace /proc/meminfo'
echo 'MemAvailable: 48000 kB' >"$root/meminfo"
program='import numpy as np
a = np.random.default_rng(0).standard_normal((1500, 1500))
np.linalg.det(a)
assert np.isclose(np.linalg.eigvals(a).sum(), a.trace())'
# shellcheck disable=SC2016 # The inner shell expands these.
unshare --map-root-user --mount sh -c 'mount --bind "$0" /proc/meminfo && exec "$@"' "$root/meminfo" \
  env LD_PRELOAD="$1" GPUBLAS_MODE=gpu GPUBLAS_SERVICE=off GPUBLAS_LOG=calls "$2" -c "$program" 2>"$root/log"
expect 'dgetrf .*: gpu' 'dgeev .*: host.*memory' <"$root/log"
