#!/bin/sh
# The library exports the listed symbols and no others. usage: exports_test.sh LIBRARY LIST
set -eu
export LC_ALL=C
listed=$(mktemp)
trap 'rm -f "$listed"' EXIT
# The loader's hook is no part of the interface.
grep -v '^#' "$2" | tr ' ' '\n' | grep . | sort >"$listed"
nm --dynamic --defined-only --format=just-symbols "$1" | grep -vx __gmon_start__ | sort | diff "$listed" - && exit
echo "'<' is listed but gone, which breaks programs; '>' is exported but not in $2."
exit 1
