#!/bin/sh
# What `gpublas run` puts in the environment harms no child. usage: children_test.sh COMMAND musl|python
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"

if [ "$2" = musl ]; then
  needs command -v musl-gcc
  echo 'int main(void) { return 0; }' | musl-gcc -x c -o "$root/child" -
  "$1" run -- sh -c "'$root/child' && cat /proc/self/maps" 2>&1 | expect libgpublas
else
  needs command -v python3
  echo 'mark = "its own"' >"$root/sitecustomize.py"
  PYTHONPATH=$root "$1" run -- python3 -c 'import sitecustomize; print(sitecustomize.mark)' 2>&1 | expect '^its own$'
fi
