#!/bin/sh
# What an installed tree holds. usage: tree_test.sh BUILD_DIR
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
meson install -C "$1" --no-rebuild --quiet --destdir "$root"

libdir=$(dirname "$(find "$root" -name libgpublas.so)")
[ "$(realpath "$libdir/gpublas/libblas.so.3")" = "$(realpath "$libdir/libgpublas.so")" ]

# The command finds its own library, also in a tree that has been moved to a path with a space.
mkdir "$root/a b"
cp -R "$(dirname "$(dirname "$(find "$root" -name gpublas -type f)")")" "$root/a b/prefix"
"$root/a b/prefix/bin/gpublas" run -- cat /proc/self/maps | grep -q "a b/prefix/.*/libgpublas"
[ -s "$root/a b/prefix/share/man/man1/gpublas.1" ]
rm -r "$root/a b"

for header in $(find "$root" -name '*.h' | sort); do
  cc -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c "$header"
  c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c++ "$header"
done

# LAPACKE's header declares some of the same names, in another way.
cat >"$root/both.c" <<'END'
#include FIRST
#include SECOND
#include <f77lapack.h>
int main(void) { return LAPACK_lsame("a", "A", 1, 1) && GPUBLAS_NO_LAPACK < 0 ? 0 : 1; }
END
includes=$(dirname "$(find "$root" -name f77blas.h)")
printf '#include <f77blas.h>\nint same(void) { return lsame_("a", "A"); }\n' >"$root/ours.h"
[ ! -f /usr/include/lapacke.h ] || for compiler in 'cc -x c' 'c++ -x c++'; do
  for order in '-DFIRST=<lapacke.h> -DSECOND=<f77blas.h>' '-DFIRST=<ours.h> -DSECOND=<lapacke.h>'; do
    # shellcheck disable=SC2086 # One word a flag.
    $compiler -Wall -Werror -I"$includes" -I"$root" $order -o "$root/both" "$root/both.c" -L"$libdir" -lgpublas
    LD_LIBRARY_PATH=$libdir "$root/both"
  done
done

if readelf --dynamic "$(find "$root" -name libgpublas.so.0)" | grep NEEDED | grep -E 'blas|cuda|stdc|gcc'; then
  echo 'The library must not be linked to these.'
  exit 1
fi
