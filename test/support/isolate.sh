#!/bin/sh
# Runs a test with a temporary folder of its own, and so with services of its own, which it then ends.
# usage: isolate.sh GPUBLAS_COMMAND TEST [ARGUMENT]...
command=$1
shift
TMPDIR=$(mktemp -d)
export TMPDIR
"$@"
status=$?
find "$TMPDIR" -type s -path '*/gpublas-*/*.socket' | while read -r socket; do
  TMPDIR=$(dirname "$(dirname "$socket")") "$command" stop >/dev/null
done
rm -rf "$TMPDIR"
exit $status
