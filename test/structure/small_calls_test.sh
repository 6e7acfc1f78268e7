#!/bin/sh
# What a small call needs to know of its routine has become constants. usage: small_calls_test.sh LIBRARY
set -eu
for body in dcopy_ cblas_dgemv cblas_dgemm; do
  code=$(objdump --demangle --disassemble="body_of_$body" "$1")
  printf '%s\n' "$code" | grep -q "<body_of_$body>:"
  if printf '%s\n' "$code" | grep kTraits; then exit 1; fi
done
