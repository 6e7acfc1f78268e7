// Level 1 has no invalid arguments: a count below one is an empty vector.
#include <bit>

#include "abi/entry.h"
#include "cpu/rotations.h"
#include "route/dispatch.h"

namespace gpublas::abi {
namespace {

template <class T, Routine R>
void on_pair(Index n, In x, Index incx, In y, Index incy, T alpha = 1, T beta = 0, const Matrix& parameters = {}) {
  if (n <= 0) return;
  route::dispatch({.routine = R,
                   .precision = kPrecisionOf<T>,
                   .alpha = Scalar(alpha),
                   .beta = Scalar(beta),
                   .a = vector_of<T>(x, n, incx),
                   .b = parameters,
                   .c = vector_of<T>(y, n, incy)});
}

template <class T>
void axpy(Index n, In alpha, In x, Index incx, Out y, Index incy) {
  if (load<T>(alpha) != T(0)) on_pair<T, Routine::axpy>(n, x, incx, y, incy, load<T>(alpha));
}

template <class T>
void axpby(Index n, In alpha, In x, Index incx, In beta, Out y, Index incy) {
  if (load<T>(alpha) != T(0)) return on_pair<T, Routine::axpby>(n, x, incx, y, incy, load<T>(alpha), load<T>(beta));
  if (n <= 0) return;
  route::scale_output({.routine = Routine::axpby,
                       .precision = kPrecisionOf<T>,
                       .beta = Scalar(load<T>(beta)),
                       .c = vector_of<T>(y, n, incy)});
}

template <class T, Routine R = Routine::scal, class Factor = T>
void scal(Index n, In alpha, Out x, Index incx) {
  if (incx > 0 && load<Factor>(alpha) != Factor(1)) on_pair<T, R>(n, x, incx, x, incx, load<Factor>(alpha));
}

template <class T>
void real_scal(Index n, In alpha, Out x, Index incx) {
  scal<T, Routine::rscal, Real<T>>(n, alpha, x, incx);
}

template <class T>
void copy(Index n, In x, Index incx, Out y, Index incy) {
  on_pair<T, Routine::copy>(n, x, incx, y, incy);
}

template <class T>
void swap(Index n, Out x, Index incx, Out y, Index incy) {
  on_pair<T, Routine::swap>(n, x, incx, y, incy);
}

template <class T>
void rot(Index n, Out x, Index incx, Out y, Index incy, In c, In s) {
  on_pair<T, Routine::rot>(n, x, incx, y, incy, load<Real<T>>(c), load<Real<T>>(s));
}

template <class T>
void rotm(Index n, Out x, Index incx, Out y, Index incy, In param) {
  constexpr T kIdentity = -2;
  if (n > 0 && load<T>(param) != kIdentity)
    on_pair<T, Routine::rotm>(n, x, incx, y, incy, 1, 0, vector_of<T>(param, 5, 1));
}

template <class T>
void rotg(Out a, Out b, Real<T>* c, Out s) {
  if constexpr (kComplex<T>) {
    cpu::complex_rotg(*static_cast<T*>(a), load<T>(b), *c, *static_cast<T*>(s));
  } else {
    cpu::real_rotg(*static_cast<T*>(a), *static_cast<T*>(b), *c, *static_cast<T*>(s));
  }
}

template <class T>
void rotmg(T* d1, T* d2, T* x, In y, T* param) {
  cpu::rotmg(*d1, *d2, *x, load<T>(y), param);
}

template <class Result, class T, Routine R>
Result reduce(const Matrix& x, const Matrix& y = {}) {
  Result result = 0;
  if (x.cols <= 0) return result;
  route::dispatch({.routine = R, .precision = kPrecisionOf<T>, .a = x, .b = y, .c = Matrix::of(&result, 1, 1, 1)});
  return result;
}

template <class T, Routine R = Routine::dot, class Result = T>
Result dot(Index n, In x, Index incx, In y, Index incy) {
  return reduce<Result, T, R>(vector_of<T>(x, n, incx), vector_of<T>(y, n, incy));
}

template <class T>
T dotc(Index n, In x, Index incx, In y, Index incy) {
  return dot<T, Routine::dotc>(n, x, incx, y, incy);
}

double dsdot(Index n, In x, Index incx, In y, Index incy) {
  return dot<float, Routine::dsdot, double>(n, x, incx, y, incy);
}

float sdsdot(Index n, In addend, In x, Index incx, In y, Index incy) {
  return static_cast<float>(load<float>(addend) + dsdot(n, x, incx, y, incy));
}

template <class T>
Real<T> nrm2(Index n, In x, Index incx) {
  return reduce<Real<T>, T, Routine::nrm2>(vector_of<T>(x, n, incx));
}

template <class T>
Real<T> asum(Index n, In x, Index incx) {
  return incx > 0 ? reduce<Real<T>, T, Routine::asum>(vector_of<T>(x, n, incx)) : 0;
}

// From 1; 0 if there is no such element.
template <class T, Routine R = Routine::iamax>
int iamax(Index n, In x, Index incx) {
  return incx > 0 ? static_cast<int>(reduce<Index, T, R>(vector_of<T>(x, n, incx))) : 0;
}

template <class T>
int iamin(Index n, In x, Index incx) {
  return iamax<T, Routine::iamin>(n, x, incx);
}

template <class T>
Real<T> cabs1(In z) {
  return std::abs(load<T>(z).real()) + std::abs(load<T>(z).imag());
}

CBLAS_INDEX from_zero(int position) { return position > 0 ? static_cast<CBLAS_INDEX>(position - 1) : 0; }
gpublas_complex_float to_c(Complex z) { return std::bit_cast<gpublas_complex_float>(z); }
gpublas_complex_double to_c(DoubleComplex z) { return std::bit_cast<gpublas_complex_double>(z); }

template <class T>
void store(T value, Out result) {
  *static_cast<T*>(result) = value;
}

}  // namespace
}  // namespace gpublas::abi

#define GPUBLAS_RETURNING(symbol, convert, implementation, count)               \
  GPUBLAS_SIGNATURE(symbol)::Result symbol(GPUBLAS_PARAMETERS(symbol, count)) { \
    return convert(implementation(GPUBLAS_DECODED(count)));                     \
  }
#define GPUBLAS_INTO_LAST(symbol, implementation, count)                                   \
  void symbol(GPUBLAS_PARAMETERS(symbol, count), GPUBLAS_SIGNATURE(symbol)::Last result) { \
    store(implementation(GPUBLAS_DECODED(count)), result);                                 \
  }

#define GPUBLAS_SUBROUTINE(name, implementation, count) \
  GPUBLAS_RETURNING(name##_, , implementation, count)   \
  GPUBLAS_RETURNING(cblas_##name, , implementation, count)
#define GPUBLAS_FUNCTION(name, implementation, count) \
  GPUBLAS_SUBROUTINE(name, implementation, count)     \
  GPUBLAS_INTO_LAST(name##sub_, implementation, count)
#define GPUBLAS_COMPLEX_FUNCTION(name, implementation, count)  \
  GPUBLAS_RETURNING(name##_, to_c, implementation, count)      \
  GPUBLAS_RETURNING(cblas_##name, to_c, implementation, count) \
  GPUBLAS_INTO_LAST(name##sub_, implementation, count)         \
  GPUBLAS_INTO_LAST(cblas_##name##_sub, implementation, count)
#define GPUBLAS_POSITION(name, implementation, count) \
  GPUBLAS_RETURNING(name##_, , implementation, count) \
  GPUBLAS_RETURNING(cblas_##name, from_zero, implementation, count)

using namespace gpublas::abi;

GPUBLAS_SUBROUTINE(saxpy, axpy<float>, 6)
GPUBLAS_SUBROUTINE(daxpy, axpy<double>, 6)
GPUBLAS_SUBROUTINE(caxpy, axpy<Complex>, 6)
GPUBLAS_SUBROUTINE(zaxpy, axpy<DoubleComplex>, 6)

GPUBLAS_SUBROUTINE(saxpby, axpby<float>, 7)
GPUBLAS_SUBROUTINE(daxpby, axpby<double>, 7)
GPUBLAS_SUBROUTINE(caxpby, axpby<Complex>, 7)
GPUBLAS_SUBROUTINE(zaxpby, axpby<DoubleComplex>, 7)

GPUBLAS_SUBROUTINE(sscal, scal<float>, 4)
GPUBLAS_SUBROUTINE(dscal, scal<double>, 4)
GPUBLAS_SUBROUTINE(cscal, scal<Complex>, 4)
GPUBLAS_SUBROUTINE(zscal, scal<DoubleComplex>, 4)

GPUBLAS_SUBROUTINE(csscal, real_scal<Complex>, 4)
GPUBLAS_SUBROUTINE(zdscal, real_scal<DoubleComplex>, 4)

GPUBLAS_SUBROUTINE(scopy, copy<float>, 5)
GPUBLAS_SUBROUTINE(dcopy, copy<double>, 5)
GPUBLAS_SUBROUTINE(ccopy, copy<Complex>, 5)
GPUBLAS_SUBROUTINE(zcopy, copy<DoubleComplex>, 5)

GPUBLAS_SUBROUTINE(sswap, swap<float>, 5)
GPUBLAS_SUBROUTINE(dswap, swap<double>, 5)
GPUBLAS_SUBROUTINE(cswap, swap<Complex>, 5)
GPUBLAS_SUBROUTINE(zswap, swap<DoubleComplex>, 5)

GPUBLAS_FUNCTION(sdot, dot<float>, 5)
GPUBLAS_FUNCTION(ddot, dot<double>, 5)

GPUBLAS_FUNCTION(dsdot, dsdot, 5)

GPUBLAS_FUNCTION(sdsdot, sdsdot, 6)

GPUBLAS_COMPLEX_FUNCTION(cdotu, dot<Complex>, 5)
GPUBLAS_COMPLEX_FUNCTION(zdotu, dot<DoubleComplex>, 5)

GPUBLAS_COMPLEX_FUNCTION(cdotc, dotc<Complex>, 5)
GPUBLAS_COMPLEX_FUNCTION(zdotc, dotc<DoubleComplex>, 5)

GPUBLAS_FUNCTION(snrm2, nrm2<float>, 3)
GPUBLAS_FUNCTION(dnrm2, nrm2<double>, 3)
GPUBLAS_FUNCTION(scnrm2, nrm2<Complex>, 3)
GPUBLAS_FUNCTION(dznrm2, nrm2<DoubleComplex>, 3)

GPUBLAS_FUNCTION(sasum, asum<float>, 3)
GPUBLAS_FUNCTION(dasum, asum<double>, 3)
GPUBLAS_FUNCTION(scasum, asum<Complex>, 3)
GPUBLAS_FUNCTION(dzasum, asum<DoubleComplex>, 3)

GPUBLAS_POSITION(isamax, iamax<float>, 3)
GPUBLAS_POSITION(idamax, iamax<double>, 3)
GPUBLAS_POSITION(icamax, iamax<Complex>, 3)
GPUBLAS_POSITION(izamax, iamax<DoubleComplex>, 3)
GPUBLAS_INTO_LAST(isamaxsub_, iamax<float>, 3)
GPUBLAS_INTO_LAST(idamaxsub_, iamax<double>, 3)
GPUBLAS_INTO_LAST(icamaxsub_, iamax<Complex>, 3)
GPUBLAS_INTO_LAST(izamaxsub_, iamax<DoubleComplex>, 3)

GPUBLAS_POSITION(isamin, iamin<float>, 3)
GPUBLAS_POSITION(idamin, iamin<double>, 3)
GPUBLAS_POSITION(icamin, iamin<Complex>, 3)
GPUBLAS_POSITION(izamin, iamin<DoubleComplex>, 3)

GPUBLAS_FUNCTION(scabs1, cabs1<Complex>, 1)
GPUBLAS_FUNCTION(dcabs1, cabs1<DoubleComplex>, 1)

GPUBLAS_SUBROUTINE(srot, rot<float>, 7)
GPUBLAS_SUBROUTINE(drot, rot<double>, 7)
GPUBLAS_SUBROUTINE(csrot, rot<Complex>, 7)
GPUBLAS_SUBROUTINE(zdrot, rot<DoubleComplex>, 7)

GPUBLAS_SUBROUTINE(srotm, rotm<float>, 6)
GPUBLAS_SUBROUTINE(drotm, rotm<double>, 6)

GPUBLAS_SUBROUTINE(srotg, rotg<float>, 4)
GPUBLAS_SUBROUTINE(drotg, rotg<double>, 4)
GPUBLAS_SUBROUTINE(crotg, rotg<Complex>, 4)
GPUBLAS_SUBROUTINE(zrotg, rotg<DoubleComplex>, 4)

GPUBLAS_SUBROUTINE(srotmg, rotmg<float>, 5)
GPUBLAS_SUBROUTINE(drotmg, rotmg<double>, 5)
