#!/bin/sh
# Which arithmetic is chosen, on the stand-in for CUDA. usage: arithmetic_test.sh COMMAND PYTHON
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
command=$1 python=$2
needs "$python" -c 'import numpy'

# usage: info SINGLE DOUBLE [SETTING]...
info() {
  single=$1 double=$2
  shift 2
  # A service of its own, since the stand-in's settings are those of the process that starts that.
  env TMPDIR="$(mktemp -d)" "$@" "$command" info --brief | expect "single precision +$single" "double precision +$double"
}
info native native
info native native GPUBLAS_PRECISION=exact
info TF32 native GPUBLAS_PRECISION=tf32
info split emulated GPUBLAS_PRECISION=emulated
info split native GPUBLAS_PRECISION=emulated GPUBLAS_SERVICE=off CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT=16

slow_doubles='STANDIN_GENERATION=12 STANDIN_DOUBLE_PENALTY=64'
# shellcheck disable=SC2086 # One word a setting.
{
  info native emulated $slow_doubles STANDIN_DOUBLE_MS='60 0'
  info native native $slow_doubles STANDIN_DOUBLE_MS='0 60'
  info native native $slow_doubles STANDIN_DOUBLE_MS='60 0' GPUBLAS_PRECISION=exact
  info native native $slow_doubles STANDIN_DOUBLE_MS='60 0' GPUBLAS_REPRODUCIBLE=on
}

# Prints whether each product was emulated.
cat >"$root/products.py" <<'END'
import ctypes, sys
import numpy as np

counter = ctypes.CDLL(None).gpublas_counter
for shape in sys.argv[2:]:
    order, terms, value = shape.split(":")
    a, before = np.full((int(order), int(terms)), float(value), sys.argv[1]), counter(9)
    assert (a @ a.T.copy() == int(terms) * float(value) ** 2).all()
    print(counter(9) > before, end=" ")
print()
END
products() { TMPDIR=$(mktemp -d) "$command" run --mode gpu --log "$log" -- "$python" "$root/products.py" "$@" 2>&1; }
export PYTHONUNBUFFERED=''
log=calls
# Split products drift toward zero, so they must be asked for.
products f4 128:128:2 | expect '^False $' 'k=128: gpu[^;]*$'
GPUBLAS_PRECISION=emulated products f4 128:128:2 16:64:2 128:128:inf |
  expect '^True True True $' 'k=128: gpu.*; split into bfloat16'
log=summary
STANDIN_GENERATION=12 STANDIN_DOUBLE_PENALTY=64 STANDIN_DOUBLE_MS='60 0' products f8 128:128:2 128:64:2 128:128:inf |
  expect '^True False False $' 'arithmetic on the GPU for dgemm: emulated'
