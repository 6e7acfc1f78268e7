#!/bin/sh
# Libraries that have some of the BLAS's names, and are not quite one. Each program prints what it does without gpublas.
# usage: namesakes_test.sh LIBRARY SIMULATED_LIBRARY
set -eu
library=$(realpath "$1") simulated=$(realpath "$2")
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
needs command -v gfortran
cd "$root"
export LD_LIBRARY_PATH="$root"

# usage: is_unchanged PATTERN. It leaves the log of a run on the simulated GPU in `log`.
is_unchanged() {
  ./program >alone
  expect "$1" <alone
  for setting in GPUBLAS_LOG=off GPUBLAS_CPU_BLAS=builtin GPUBLAS_JSON=summary.json; do
    env LD_PRELOAD="$library" "$setting" ./program | diff alone -
  done
  LD_PRELOAD=$simulated GPUBLAS_MODE=gpu GPUBLAS_LOG=calls ./program 2>log | diff alone -
}

# usage: numerics PREFIX TYPE
numerics() {
  cat <<END
subroutine $1gemm(ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
  character ta, tb
  $2 alpha, beta, a(lda, *), b(ldb, *), c(ldc, *)
  c(:m, :n) = alpha * matmul(a(:m, :k), b(:k, :n)) + beta * c(:m, :n)
end
subroutine $1axpy(n, alpha, x, incx, y, incy)
  $2 alpha, x(incx, *), y(incy, *)
  y(1, :n) = y(1, :n) + alpha * x(1, :n)
end
$2 function $1$3(n, x, incx, y, incy)
  $2 x(incx, *), y(incy, *)
  $1$3 = sum(x(1, :n) * y(1, :n))
end
subroutine $1getrf(m, n, a, lda, ipiv, info)
  $2 a(lda, *)
  integer ipiv(*)
  info = 0
  if (n /= 2) return
  ipiv(:2) = [1, 2]
  a(2, 1) = a(2, 1) / a(1, 1)
  a(2, 2) = a(2, 2) - a(2, 1) * a(1, 2)
end
integer function idamax(n, x, incx)
  stop 'idamax is a stub'
end
END
}
auxiliaries='subroutine xerbla
  stop "xerbla"
end
real function slamch()
  slamch = digits(slamch)
end
double precision function dlamch()
  dlamch = digits(dlamch)
end'

# usage: try_build PREFIX TYPE DOT AUXILIARIES [FLAG]...
try_build() {
  { numerics "$1" "$2" "$3" && echo "$4"; } >own.f90
  cat >program.f90 <<END
$2 :: a(2, 2) = reshape([4, 2, 1, 3], [2, 2]), c(2, 2) = 1, two = 2, $1$3
integer pivots(2)
call $1gemm('N', 'N', 2, 2, 2, two, a, 2, a, 2, two, c, 2)
call $1axpy(4, two, a, 1, c, 1)
call $1getrf(2, 2, a, 2, pivots, info)
print '(*(i0, 1x))', nint(real(c)), nint(2 * real(a)), pivots, nint(real($1$3(2, c, 1, c, 1)))
end
END
  shift 4
  gfortran "$@" -shared -fPIC own.f90 -o libown.so
  gfortran "$@" program.f90 -L. -lown -o program
  is_unchanged '^46 34 18 30 8 1 2 5 1 2 3272$'
}

# Numbers of other sizes.
try_build s real dot '' -fdefault-real-8
for build in 's real dot -fdefault-real-8' 'c complex dotu -fdefault-real-8' 'd real*8 dot -freal-8-real-4' \
  'd real*8 dot -freal-8-real-16' 'z complex*16 dotu -freal-8-real-16' 's real dot -fdefault-real-8 -fdefault-integer-8' \
  'c complex dotu -fdefault-real-8 -ff2c -fno-second-underscore'; do
  # shellcheck disable=SC2086 # One word an argument.
  set -- $build
  prefix=$1 type=$2 dot=$3
  shift 3
  try_build "$prefix" "$type" "$dot" "$auxiliaries" "$@"
  [ "$(grep -c 'passed through untouched' log)" = 4 ] || { cat log && exit 1; }
done

# The standard sizes, with integers of either width, reach the GPU. No stub is called to find that out.
for integers in -O0 -fdefault-integer-8; do
  try_build d 'double precision' dot "$auxiliaries" $integers
  expect 'dgemm .*: gpu' 'daxpy .*: gpu' 'ddot .*: gpu' 'dgetrf .*: (gpu|host)' <log
  try_build d 'double precision' dot '' $integers
  expect 'dgemm .*: gpu' 'passed through untouched: daxpy_' <log
done

# Stubs that only satisfy the linker.
for more in '' 'void xerbla_(void) { exit(3); }'; do
  cc -shared -fPIC -xc - -o libown.so <<END
#include <stdlib.h>
void daxpy_(int* n, double* alpha, double* x, int* incx, double* y, int* incy) {
  for (int i = 0; i < *n; ++i) y[i * *incy] += *alpha * x[i * *incx];
}
#define STUB(name) void name(void) { exit(3); }
STUB(idamax_) STUB(isamax_) STUB(scasum_) STUB(sdot_) STUB(snrm2_) STUB(zdotc_) STUB(dgemm_) STUB(ilaver_)
$more
END
  cc -xc - -L. -lown -o program <<'END'
#include <stdio.h>
void daxpy_(int*, double*, double*, int*, double*, int*);
int main(void) {
  int one = 1;
  double x = 3, y = 1;
  daxpy_(&one, &x, &x, &one, &y, &one);
  return printf("%g\n", y) < 0;
}
END
  is_unchanged '^10$'
done

# Other functions altogether, in a library that is linked to a real BLAS. We export the first four, and time the last.
cat >own.h <<'END'
double ddot_(double x, double y);
int idamax_(int first, int second);
void dscal_(const char* message);
int dgesv_(int number);
double dggev_(double x);
END
# shellcheck disable=SC2046 # One word a flag.
cc -shared -fPIC -xc - -o libown.so -Wl,--no-as-needed $(pkg-config --libs openblas) <<'END'
#include <stdio.h>
double ddot_(double x, double y) { return x * y; }
int idamax_(int first, int second) { return first > second ? first : second; }
void dscal_(const char* message) { fputs(message, stdout); }
int dgesv_(int number) { return -number; }
double dggev_(double x) { return x / 2; }
END
cc -xc - -L. -lown -Wl,-z,now -o program <<'END'
#include <stdio.h>
#include "own.h"
int main(void) {
  for (int i = 0; i < 2; ++i) dscal_("own ");
  return printf("%g %d %d %g\n", ddot_(2, 3), idamax_(4, 5), dgesv_(7), dggev_(3)) < 0;
}
END
is_unchanged '^own own 6 5 -7 1.5$'
