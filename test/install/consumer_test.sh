#!/bin/sh
# Builds and runs a program by the commands under one heading of the installation page, with a copy of gpublas that is
# installed outside the checkout. usage: consumer_test.sh SOURCE_DIR HEADING BUILD_DIR
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
case $2 in
  *CMake*) needs command -v cmake ;;
  gfortran) needs test -f "$3/fortran/gpublas.mod" ;;
esac

meson install -C "$3" --no-rebuild --quiet --destdir "$root/tree"
libdir=$(dirname "$(find "$root" -name libgpublas.so)")
PATH=$(dirname "$(find "$root" -name gpublas -type f)"):$PATH
export PKG_CONFIG_PATH="$libdir/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$root/tree" LD_LIBRARY_PATH="$libdir"

commands_under "$2" "$1/docs/installation.md" >"$root/commands"
cp "$1/test/demo/demo.c" "$root/program.c"
cp "$1/fortran/example.f90" "$root/program.f90"
cd "$root"
{ GPUBLAS_LOG=calls sh -e commands 2>&1 && echo finished; } |
  expect '^gpublas: [sd](gemm|dot) ' ', right, |= ([0-9.]+), and by dot_product \1$' '^finished$'
