#!/bin/sh
# Runs the commands under one heading of the recipes, with an installed copy of gpublas whose calls go to the GPU.
# usage: recipe_test.sh RECIPES.md HEADING BUILD_DIR LIBRARY GPU_PROBE
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"

# The simulated GPU is small and slow.
case $4 in
  *simulated*) order=96 block=16 && export GPUBLAS_THREADS=1 ;;
  *) order=4096 block=256 && { "$5" || skip 'no GPU'; } ;;
esac
case $2 in
  *NVBLAS) needs command -v gfortran ;;
  Fortran) needs command -v gfortran && needs test -f "$3/fortran/gpublas.mod" ;;
  *PyPI) needs "$3/venv/bin/python3" -c 'import scipy' && PATH=$3/venv/bin:$PATH ;;
  *Debian) needs /usr/bin/python3 -c 'import scipy' ;;
  R) needs command -v Rscript ;;
  Julia)
    needs test -x "$3/libraries/julia/bin/julia"
    export PATH="$3/libraries/julia/bin:$PATH" JULIA_DEPOT_PATH="$root/depot:"
    ;;
  Octave) needs command -v octave-cli ;;
  MPI) needs command -v hpcc ;;
esac

commands_under "$2" "$1" | sed "s/4096/$order/g; s/256/$block/g" >"$root/recipe"
meson install -C "$3" --no-rebuild --quiet --destdir "$root"
installed=$(find "$root" -name 'libgpublas.so.0.*')
cp "$4" "$installed"
libdir=$(dirname "$installed")
# The simulated library has a name of its own.
ln -s "$installed" "$libdir/$(basename "$4")" 2>/dev/null || true
PATH=$(dirname "$(find "$root" -name gpublas -type f)"):$PATH
export PKG_CONFIG_PATH="$libdir/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$root" LD_LIBRARY_PATH="$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export GPUBLAS_MODE=gpu OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

cd "$root"
status=0
sh -e recipe >output 2>&1 || status=$?
cat output
[ "$status" = 0 ]
grep -qE '^gpublas(\[[0-3]\])?: dgemm +gpu ' output
! grep -q 'solve(' recipe || grep -qE '^gpublas: (dgesv|dgetrf) +gpu ' output
grep -qE '^(right|Success=1)$' output
