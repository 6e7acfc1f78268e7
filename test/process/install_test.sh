#!/bin/sh
# Installs into a scratch folder, then builds and runs a program with nothing but what pkg-config says.
# usage: install_test.sh BUILD_DIR PROGRAM.c PROGRAM.f90
set -eu
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
meson install -C "$1" --no-rebuild --quiet --destdir "$root"

PKG_CONFIG_PATH=$(dirname "$(find "$root" -name gpublas.pc)")
export PKG_CONFIG_PATH PKG_CONFIG_SYSROOT_DIR="$root"
# shellcheck disable=SC2046 # The flags are several words.
cc "$2" $(pkg-config --cflags --libs gpublas) -o "$root/program"
LD_LIBRARY_PATH=$(dirname "$PKG_CONFIG_PATH") GPUBLAS_LOG=calls "$root/program" >"$root/output" 2>&1
grep 'gpublas: dgemm' "$root/output"

libdir=$(dirname "$PKG_CONFIG_PATH")
[ "$(realpath "$libdir/gpublas/libblas.so.3")" = "$(realpath "$libdir/libgpublas.so")" ]

# The command finds its own library, also in a tree that has been moved to a path with a space.
mkdir "$root/a b"
cp -R "$(dirname "$(dirname "$(find "$root" -name gpublas -type f)")")" "$root/a b/prefix"
"$root/a b/prefix/bin/gpublas" run -- cat /proc/self/maps | grep -q "a b/prefix/.*/libgpublas"
[ -s "$root/a b/prefix/share/man/man1/gpublas.1" ]
rm -r "$root/a b"

if find "$root" -name gpublas.mod | grep -q .; then
  # shellcheck disable=SC2046
  gfortran "$3" $(pkg-config --cflags --libs gpublas) -o "$root/example"
  LD_LIBRARY_PATH=$libdir "$root/example" | grep -E '= ([0-9.]+), and by dot_product \1$'
else
  echo 'skipped: the Fortran example, since the module was not compiled'
fi

for header in $(find "$root" -name '*.h' | sort); do
  cc -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c "$header"
  c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c++ "$header"
done

if readelf --dynamic "$(find "$root" -name libgpublas.so.0)" | grep NEEDED | grep -E 'blas|cuda|stdc'; then
  echo 'The library must not be linked to these.'
  exit 1
fi
