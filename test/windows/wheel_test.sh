#!/bin/sh
# The Python package's tests under Wine, beside PyPI's NumPy and SciPy. usage: wheel_test.sh PIP WHEEL
set -eu
tests=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=test/support/script.sh
. "$tests/support/script.sh"
unset PYTHONPATH
# Wine 8's own C runtime lacks the complex functions that NumPy calls.
export WINEPREFIX="$root/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=;ucrtbase=n,b'
trap 'wineserver -k; rm -rf "$root"' EXIT
cd "$root"

CONDA_OVERRIDE_WIN=10 micromamba create -qy -p "$root/python" --platform win-64 -c conda-forge python=3.12
# It calls a function that Wine lacks, and Python can do without it.
rm python/DLLs/_wmi.pyd
"$1" install --quiet --platform win_amd64 --python-version 3.12 --only-binary :all: --target python/Lib/site-packages \
  "$2" numpy scipy threadpoolctl ipython pytest colorama
wineboot >/dev/null 2>&1
# Python needs pipes under Wine.
{ : | wine python/python.exe -B -m pytest -q -rs -p no:cacheprovider "Z:$tests/python" 2>&1 && echo finished; } | tee output
grep -qx finished output
