#!/bin/sh
# Programs that are linked to a real BLAS or dispatcher. usage: library_test.sh mkl|flexiblas|blis|trampoline
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
caller=$(dirname "$0")/../process/fixtures/caller.c
conda=$PACKAGES/conda
gpu=$SIMULATED
if "$HAS_GPU"; then gpu=$LIBRARY; fi

# usage: same_results HOST_PATTERN COMPILER_ARGUMENT...
same_results() {
  host=$1
  shift
  cc -O2 -shared -fPIC -DWITHOUT_NORMS -o "$root/caller.so" "$caller" -Wl,--no-as-needed "$@"
  "$USE_PLUGINS" "$root/caller.so" >"$root/alone"
  expect 'zdotc 11-2i, cdotu -5\+10i, sdot 25 and 25, snrm2 5, isamax 2, dgemm 10 11 21 25' <"$root/alone"
  LD_PRELOAD=$LIBRARY "$USE_PLUGINS" "$root/caller.so" 2>&1 | diff "$root/alone" -
  GPUBLAS_LOG=summary LD_PRELOAD=$LIBRARY "$USE_PLUGINS" "$root/caller.so" 2>&1 |
    expect 'zdotc +host +1 ' 'sdot +host +4 ' "host BLAS .*$host"
  GPUBLAS_LOG=summary GPUBLAS_MODE=gpu LD_PRELOAD=$gpu "$USE_PLUGINS" "$root/caller.so" 2>"$root/log" | diff "$root/alone" -
  expect 'zdotc +gpu' 'dgemm +gpu' 'snrm2 +gpu' <"$root/log"
}

# As the host of a relinked program.
serves_us() {
  for scene in row_major_adjoint every_routine 'busy_threads fork_repeatedly'; do
    # shellcheck disable=SC2086 # One word a scene.
    GPUBLAS_MODE=cpu GPUBLAS_LOG=summary GPUBLAS_CPU_BLAS=$1 timeout 120 "$SCENES" $scene 2>"$root/log"
    expect "host BLAS .*$(basename "$1" | cut -d. -f1)" <"$root/log"
  done
}

case $1 in
  mkl)
    [ -f "$conda/lib/libmkl_rt.so" ] || skip 'no oneMKL; ./dev libraries installs it'
    with_mkl() { same_results libmkl -DWITH_LAPACK -L"$conda/lib" -Wl,-rpath,"$conda/lib" "$@" -lm; }
    with_mkl -DHIDDEN_RESULTS -lmkl_rt
    export MKL_INTERFACE_LAYER=GNU
    with_mkl -lmkl_rt
    MKL_INTERFACE_LAYER=ILP64
    with_mkl -DHIDDEN_RESULTS -DILP64 -lmkl_rt
    unset MKL_INTERFACE_LAYER
    with_mkl -DHIDDEN_RESULTS -lmkl_intel_lp64 -lmkl_sequential -lmkl_core
    with_mkl -DHIDDEN_RESULTS -DILP64 -lmkl_intel_ilp64 -lmkl_sequential -lmkl_core
    with_mkl -lmkl_gf_lp64 -lmkl_gnu_thread -lmkl_core -fopenmp
    with_mkl -DILP64 -lmkl_gf_ilp64 -lmkl_gnu_thread -lmkl_core -fopenmp
    with_mkl -DHIDDEN_RESULTS -DILP64 -Dzdotc_=zdotc_64_ -Dcdotu_=cdotu_64_ -Dsdot_=sdot_64_ -Dsnrm2_=snrm2_64_ \
      -Disamax_=isamax_64_ -Ddgemm_=dgemm_64_ -Ddgetrf_=dgetrf_64_ -Dcblas_sdot=cblas_sdot_64 -lmkl_rt
    serves_us "$conda/lib/libmkl_rt.so"
    # An empty library hides OpenBLAS.
    cc -shared -o "$root/libopenblas.so.0" -x c /dev/null
    GPUBLAS_LOG=summary LD_LIBRARY_PATH=$root:$conda/lib "$DEMO_RELINKED" 200 2>&1 | expect ', right, ' 'host BLAS .*libmkl_rt'
    ;;
  flexiblas)
    flexiblas=$(cc -print-file-name=libflexiblas.so)
    [ -f "$flexiblas" ] || skip 'no FlexiBLAS is installed'
    same_results libflexiblas -DWITH_LAPACK -lflexiblas
    serves_us "$flexiblas"
    FLEXIBLAS=$LIBRARY GPUBLAS_LOG=summary "$USE_PLUGINS" "$root/caller.so" 2>&1 | expect 'dgemm 10 11 21 25' '^gpublas: dgemm '
    ;;
  blis)
    blis=$(cc -print-file-name=libblis.so.4)
    [ -f "$blis" ] || skip 'no BLIS; ./dev libraries installs it'
    same_results libblis "$blis"
    serves_us "$blis"
    ;;
  trampoline)
    julia=$PACKAGES/julia
    [ -x "$julia/bin/julia" ] || skip 'no Julia; ./dev libraries installs it'
    (
      export LBT_DEFAULT_LIBS=libopenblas.so.0
      same_results libblastrampoline -DWITH_LAPACK -L"$julia/lib/julia" -Wl,-rpath,"$julia/lib/julia" -lblastrampoline
      serves_us "$julia/lib/julia/libblastrampoline.so"
    )
    solve='a = [1.0 4; 2 4]; println(a * ones(2, 2), " ", a \ [5.0, 6], " ", dot([1.0 + 2im], [3.0 + 4im]), " ", sum(ones(300, 300)^2))'
    for preload in '' "$LIBRARY"; do
      LD_PRELOAD=$preload GPUBLAS_LOG=summary JULIA_DEPOT_PATH=$root: timeout 300 "$julia/bin/julia" -e \
        "using LinearAlgebra; BLAS.lbt_forward(\"$LIBRARY\"; suffix_hint = \"64_\"); $solve" 2>&1 |
        expect '\[5.0 5.0; 6.0 6.0\] \[1.0, 1.0\] 11.0 - 2.0im 2.7e7' '^gpublas: dgemm +host' '^gpublas: dgetrf +host'
    done
    ;;
esac
