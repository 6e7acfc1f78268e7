#!/bin/sh
# Finding the host LAPACK and cuSOLVER. usage: lapack_test.sh LIBRARY PROGRAM.c BLAS_WITHOUT_LAPACK
#   SIMULATED_LIBRARY [STANDIN_FOLDER]
set -eu
library=$(realpath "$1") program=$(realpath "$2") blas=$(realpath "$3") simulated=$(realpath "$4") standin=${5-}
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
cd "$root"
ln -s "$library" libgpublas.so
ln -s "$library" libgpublas.so.0
export LD_LIBRARY_PATH="$root" GPUBLAS_LOG=summary

solved='^info 0: 3 5$'
openblas=$(pkg-config --variable=libdir openblas)

# With --as-needed the linker drops -llapack, since gpublas has all that the program calls.
for need in --no-as-needed --as-needed; do
  cc "$program" -Wl,$need -L. -lgpublas -llapack -o solve
  ./solve 2>&1 | expect "$solved" 'dgesv +host +1 ' 'host LAPACK for names like dgetrf_: .*(lapack|openblas)'
  ./solve at-exit 2>&1 | expect "$solved"
done

# What a LAPACK calls on its way through a routine, large or small, is no call of the program's.
cc -shared -fPIC -xc - -o libcalling.so -lopenblas <<'END'
#include <cblas.h>
static double a[300 * 300], c[300 * 300];
static void call_blas(int* info) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 300, 300, 300, 1, a, 300, a, 300, 0, c, 300);
  for (int i = 0; i < 100; ++i) *info = (int)cblas_ddot(4, a, 1, a, 1);
}
void xerbla_(void) {}
void ilaver_(void) {}
void dlauum_(char* uplo, int* n, double* matrix, int* lda, int* info) { call_blas(info); }
END
cc -xc - -o calling -L. -lcalling -lopenblas <<'END'
#include <cblas.h>
void dlauum_(char* uplo, int* n, double* matrix, int* lda, int* info);
int main(void) {
  int one = 1, info = 0;
  double a = 0;
  dlauum_("L", &one, &a, &one, &info);
  return (int)cblas_ddot(1, &a, 1, &a, 1);
}
END
LD_PRELOAD=$library ./calling 2>log
expect 'dlauum +host +1 ' 'ddot +host +1 ' <log
[ "$(grep -cE ' host +[0-9]' log)" = 2 ]

# Neither a BLAS alone nor a LAPACK with 64-bit integers will do.
mkdir none
# usage: toy_lapack FILE INTEGER PREFIX VALUE. Its gesv stores VALUE, and its ilaver is a stub that must not be called.
toy_lapack() {
  cc -shared -fPIC -xc - -o "$1" <<END
#include <stdlib.h>
void ilaver_(void) { abort(); }
void $3dgesv_($2* n, void* nrhs, void* a, void* lda, void* ipiv, double* b, void* ldb, $2* info) {
  if (*n > 0) b[0] = $4;
  *info = 0;
}
END
}
toy_lapack none/liblapack.so.3 long '' 1
for name in openblas.so.0 flexiblas.so.3 mkl_rt.so.2 blis.so.4; do ln -s "$blas" "none/lib$name"; done
LD_LIBRARY_PATH=$root:$root/none ./solve 2>&1 |
  expect '^info -1000: 23 26$' 'dgesv did nothing: no LAPACK was found. Install .* GPUBLAS_CPU_BLAS'
LD_LIBRARY_PATH=$root:$root/none GPUBLAS_CPU_BLAS=$openblas/libopenblas.so.0 ./solve 2>&1 | expect "$solved"

# The library in GPUBLAS_CPU_BLAS comes before a wheel's own, even if it has only the plain names.
toy_lapack libwheel.so int scipy_ 7
toy_lapack libnamed.so int '' 8
cc "$program" -Ddgesv_=scipy_dgesv_ -L. -lwheel -llapack -o as_wheel
LD_PRELOAD=$library ./as_wheel 2>&1 | expect '^info 0: 7 26$'
LD_PRELOAD=$library GPUBLAS_CPU_BLAS=$root/libnamed.so ./as_wheel 2>&1 | expect '^info 0: 8 26$'
LD_PRELOAD=$library GPUBLAS_CPU_BLAS=$openblas/libopenblas.so.0 ./as_wheel 2>&1 | expect "$solved"

# A wrong result from the GPU is replaced, and the log says so.
export GPUBLAS_MODE=gpu
LD_PRELOAD=$simulated SIMULATED_WRONG=d ./solve 2>&1 |
  expect "$solved" 'dgesv +host +1 .*failed a check' 'dgesv: results .* failed the check of residual, .*: 1$'
LD_PRELOAD=$simulated SIMULATED_WRONG=d GPUBLAS_LOG=calls ./solve 2>&1 |
  expect "$solved" 'dgesv n=2 nrhs=1: host, .*rejected for residual'

# LAPACKE calls the Fortran names.
if [ -f /usr/include/lapacke.h ]; then
  cc -xc - -o by_lapacke -llapacke <<'END'
#include <lapacke.h>
#include <stdio.h>
int main(void) {
  double a[] = {4, 1, 1, 4, 0, 0}, s[2];
  const int info = LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'N', 3, 2, a, 2, s, NULL, 3, NULL, 2);
  return printf("info %d: %g %g\n", info, s[1], s[0]) < 0;
}
END
  LD_PRELOAD=$simulated ./by_lapacke 2>&1 | expect "$solved" 'dgesdd +gpu +1 '
fi

[ -n "$standin" ] || exit 0
export LD_LIBRARY_PATH="$root:$standin"
./solve 2>&1 | expect "$solved" 'dgesv +gpu +1 '
# A GPU for which the build has no machine code.
mkdir old
cp "$standin/libcublas.so.13" old/libcublas.so.12
cp "$standin/libcusolver.so.12" old/libcusolver.so.11
STANDIN_GENERATION=6 STANDIN_CUDA_12=1 LD_LIBRARY_PATH=$root/old:$LD_LIBRARY_PATH ./solve 2>&1 |
  expect "$solved" 'dgesv +gpu +1 '

cp "$standin/libcublas.so.13" .
ln -s "$standin/libolder_cusolver.so" libcusolver.so.12
./solve eigenvalue 2>&1 | expect "$solved" '^eigenvalue 7$' 'dgesv +gpu +1 ' 'dsyevd +host +1 .*no usable cuSOLVER' \
  'dsyevd runs on the CPU: this version lacks'
ln -sf "$blas" libcusolver.so.12
# The last service may linger, with the library that was there.
TMPDIR=$(mktemp -d -p "$root") ./solve 2>&1 | expect "$solved" 'dgesv runs on the CPU: .*cusolver' 'dgesv +host +1 .*no usable cuSOLVER'
