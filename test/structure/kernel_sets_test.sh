#!/bin/sh
# Each build of the kernels defines its table and nothing else. A shared inline function among them could be chosen by
# the linker for all callers, with instructions that their CPU lacks. usage: kernel_sets_test.sh ARCHIVE...
set -eu
if nm --defined-only --extern-only --demangle "$@" | grep -E '^[0-9a-f]+ [TW] '; then exit 1; fi
[ "$(nm --defined-only --extern-only --demangle "$@" | grep -c ' gpublas::cpu::k.*Kernels$')" = $# ]
