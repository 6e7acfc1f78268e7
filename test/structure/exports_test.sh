#!/bin/sh
# The library exports the listed symbols and no others. usage: exports_test.sh LIBRARY LIST
set -eu
export LC_ALL=C
listed=$(mktemp)
trap 'rm -f "$listed"' EXIT
grep -v '^#' "$2" | tr ' ' '\n' | grep . | sort >"$listed"
nm --dynamic --defined-only --format=just-symbols "$1" | sort | diff "$listed" - && exit
echo "'<' is listed but gone, which breaks programs; '>' is exported but not in $2."
exit 1
