#!/bin/sh
# The library exports the given symbols and no others, and they include all that were released.
# usage: exports_test.sh LIBRARY RELEASED_LIST SYMBOL...
set -eu
export LC_ALL=C
exported=$(mktemp)
trap 'rm -f "$exported"' EXIT
# The hooks for the loader and for AddressSanitizer are no part of the interface.
nm --dynamic --defined-only --format=just-symbols "$1" | grep -vxE '__gmon_start__|__asan_default_options' | sort >"$exported"
if grep -v '^#' "$2" | tr ' ' '\n' | grep . | sort | comm -23 - "$exported" | grep .; then
  echo 'These were released and are gone, which breaks programs.'
  exit 1
fi
shift 2
printf '%s\n' "$@" | sort | diff - "$exported" && exit
echo "'<' is described or listed but not defined; '>' is in neither src/routines nor src/abi/exports.txt."
exit 1
