#!/bin/sh
# What `gpublas run` puts in the environment harms no child. usage: children_test.sh COMMAND musl|python|sanitized
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"

if [ "$2" = musl ]; then
  needs command -v musl-gcc
  echo 'int main(void) { return 0; }' | musl-gcc -x c -o "$root/child" -
  "$1" run -- sh -c "'$root/child' && cat /proc/self/maps" 2>&1 | expect libgpublas
elif [ "$2" = sanitized ]; then
  steps=$(dirname "$0")/../process/fixtures/steps.c
  echo 'const char* __asan_default_options(void) { return "print_summary=1"; }' >"$root/defaults.c"
  # shellcheck disable=SC2046 # One word a flag.
  build() { needs gcc -fsanitize=address "$steps" "$@" $(pkg-config --cflags --libs openblas); }
  build -o "$root/plain"
  build -o "$root/own_defaults" "$root/defaults.c"
  needs "$root/plain"
  # Each ends with a check for leaks.
  for program in "$root/plain" "$root/own_defaults" "env ASAN_OPTIONS=print_summary=1 $root/plain"; do
    # shellcheck disable=SC2086 # The last has three words.
    "$1" run --log summary -- $program product dot 2>"$root/log" || { cat "$root/log" && exit 1; }
    expect 'dgemm +host +1 ' <"$root/log"
  done
else
  needs command -v python3
  echo 'mark = "its own"' >"$root/sitecustomize.py"
  PYTHONPATH=$root "$1" run -- python3 -c 'import sitecustomize; print(sitecustomize.mark)' 2>&1 | expect '^its own$'
fi
