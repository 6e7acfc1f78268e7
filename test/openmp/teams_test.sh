#!/bin/sh
# Copying with the program's OpenMP team. usage: teams_test.sh RUNTIME LIBRARY BUILD_FOLDER PROGRAM
set -eu
library=$(realpath "$2") build=$(realpath "$3") here=$(realpath "$(dirname "$0")")
program=$(realpath "$4") venv=$build/venv
# shellcheck source=test/support/script.sh
. "$here/../support/script.sh"
cd "$root"
# Teams spin for long, so that a busy machine cannot make us think them asleep.
export GPUBLAS_MODE=gpu GPUBLAS_THREADS=4 GPUBLAS_REUSE=off OMP_NUM_THREADS=4 GOMP_SPINCOUNT=infinite KMP_BLOCKTIME=100000
# We would keep to the host's number of threads.
export OPENBLAS_NUM_THREADS=1 GPUBLAS_CPU_BLAS=builtin
# Or LLVM's and Intel's runtimes would give each member the first thread's rounding.
export KMP_INHERIT_FP_CONTROL=false
[ "$(env -u OMP_NUM_THREADS nproc)" -gt 1 ] || skip 'it needs two cores'

# usage: plugin NAME COMPILER RUNTIME_FILE [FLAG]...
plugin() {
  name=$1 compiler=$2 runtime=$3
  shift 3
  "$compiler" -O1 -fopenmp -fPIC "$@" -c "$here/regions.c" -o "$name.o"
  cc -shared "$name.o" "$runtime" -Wl,-rpath,"$(dirname "$runtime")" -o "$name.so"
}
scenes() {
  for scene; do
    echo "== $scene"
    timeout 100 env LD_PRELOAD="$library" "$program" "$scene" ./first.so ./second.so | expect '^passed$'
  done
}
common='copies each_construct keeps_the_team after_serial_region nested limits unseen_growth state forks pauses
  other_threads never_starts_a_team'
bound() { (export OMP_PROC_BIND=true && scenes copies binding_clause); }
passive() { (unset GOMP_SPINCOUNT KMP_BLOCKTIME && export OMP_WAIT_POLICY=passive && scenes does_without); }

gomp=$(realpath "$(cc -print-file-name=libgomp.so)")

# shellcheck disable=SC2086 # One word a scene.
case $1 in
  gcc)
    plugin first cc "$gomp"
    scenes $common
    passive
    (export OMP_THREAD_LIMIT=3 && scenes keeps_the_team)
    bound
    (export OMP_DYNAMIC=true && scenes does_without)
    (export GPUBLAS_THREADS=1 && scenes does_without)
    (unset GOMP_SPINCOUNT && scenes lets_it_sleep)
    plugin first cc "$gomp" -fno-plt
    scenes copies
    plugin first cc "$gomp" -DWITH_TARGET
    scenes does_without
    ;;
  llvm | intel)
    needs clang -fopenmp -include omp.h -xc -shared /dev/null -o probe.so
    omp=$(ldd probe.so | awk '/libomp/ { print $3 }')
    [ "$1" = llvm ] || omp=$venv/lib/libiomp5.so
    needs test -f "$omp"
    plugin first clang "$omp"
    scenes $common
    passive
    bound
    plugin first cc "$omp"
    scenes copies keeps_the_team
    ;;
  renamed)
    needs ls "$venv"/lib/*/site-packages/scikit_learn.libs/libgomp-*
    plugin first cc "$gomp"
    plugin second cc "$(echo "$venv"/lib/*/site-packages/scikit_learn.libs/libgomp-*)"
    scenes two_runtimes
    ;;
  openblas)
    # Installed, it could become the system's BLAS, so it is only unpacked.
    folder=$build/openblas-openmp/usr/lib/$(cc -dumpmachine)/openblas-openmp
    needs test -f "$folder/libopenblas.so.0"
    plugin first cc "$gomp"
    export LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$folder"
    unset OPENBLAS_NUM_THREADS GPUBLAS_CPU_BLAS
    scenes team_of_the_host
    ;;
esac
