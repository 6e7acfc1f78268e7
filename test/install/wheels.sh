#!/bin/sh
# Installs the last commit in the two ways that the Python page gives, each into a fresh environment outside the
# checkout, and runs the package's tests there on the stand-in for CUDA. usage: wheels.sh CHECKOUT BUILD_DIR
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
checkout=$1 standin=$2/test/standin
unset PYTHONPATH
export PYTHONPYCACHEPREFIX="$root/bytecode" TMPDIR="$root" GPUBLAS_SERVICE_IDLE=0
cd "$root"

# usage: try FOLDER REQUIREMENT
try() {
  /usr/bin/python3 -m venv "$1"
  "$1/bin/pip" install --quiet "$2" numpy scipy threadpoolctl ipython joblib pyinstaller pytest
  LD_LIBRARY_PATH=$standin EXPECTED_GPU=yes "$checkout/test/python/package_test.sh" "$root/$1/bin/python" true
  "$1/bin/gpublas" run --log summary -- "$1/bin/python" -c 'import numpy; numpy.eye(9) @ numpy.eye(9)' 2>&1 |
    expect '^gpublas: dgemm '
  # Python ignores SIGPIPE, which the program must not inherit.
  [ "$("$1/bin/gpublas" run -- grep SigIgn /proc/self/status)" = "$(grep SigIgn /proc/self/status)" ]
}

git clone --quiet "$checkout" gpublas
gpublas/dev wheel >log 2>&1 || { cat log && exit 1; }
wheel=$(echo "$root"/gpublas/build/dist/gpublas-*-py3-none-manylinux*.whl)
try 'from a wheel' "$wheel"
# Older versions of pip want a host in such a URL.
try from_git "gpublas @ git+file://localhost$checkout"

# The extra's libraries are found with no setting, though there is only the stand-in's driver to run them on.
from_git/bin/pip install --quiet 'gpublas[cu13]'
mkdir driver && ln -s "$standin/libcuda.so.1" driver
# A service would not inherit LD_DEBUG.
GPUBLAS_SERVICE=off LD_LIBRARY_PATH=$root/driver LD_DEBUG=files from_git/bin/gpublas info --brief 2>&1 |
  expect 'calling init: .*from_git/.*/nvidia/cu13/lib/libcublas.so.13'
echo 'The wheel and the git URL work.'
