// Level 1 has no invalid arguments: a count below one is an empty vector.
#include <bit>
#include <cstring>

#include "abi/entry.h"
#include "cpu/rotations.h"

namespace gpublas::abi {
namespace {

template <class T, Routine R>
void on_pair(Caller caller, Index n, In x, Index incx, In y, Index incy, T alpha = 1, T beta = 0,
             const Matrix& parameters = {}) {
  if (n <= 0) return;
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .alpha = Scalar(alpha),
            .beta = Scalar(beta),
            .a = vector_of<T>(x, n, incx),
            .b = parameters,
            .c = vector_of<T>(y, n, incy)};
  caller.dispatch(call);
}

template <class T>
void axpy(Caller caller, Index n, In alpha, In x, Index incx, Out y, Index incy) {
  if (load<T>(alpha) != T(0)) on_pair<T, Routine::axpy>(caller, n, x, incx, y, incy, load<T>(alpha));
}

template <class T>
void axpby(Caller caller, Index n, In alpha, In x, Index incx, In beta, Out y, Index incy) {
  if (load<T>(alpha) != T(0))
    return on_pair<T, Routine::axpby>(caller, n, x, incx, y, incy, load<T>(alpha), load<T>(beta));
  if (n <= 0) return;
  caller.scale_output({.routine = Routine::axpby,
                       .precision = kPrecisionOf<T>,
                       .beta = Scalar(load<T>(beta)),
                       .c = vector_of<T>(y, n, incy)});
}

template <class T, Routine R = Routine::scal, class Factor = T>
void scal(Caller caller, Index n, In alpha, Out x, Index incx) {
  if (incx > 0 && load<Factor>(alpha) != Factor(1)) on_pair<T, R>(caller, n, x, incx, x, incx, load<Factor>(alpha));
}

template <class T>
void rscal(Caller caller, Index n, In alpha, Out x, Index incx) {
  scal<T, Routine::rscal, Real<T>>(caller, n, alpha, x, incx);
}

template <class T>
void copy(Caller caller, Index n, In x, Index incx, Out y, Index incy) {
  on_pair<T, Routine::copy>(caller, n, x, incx, y, incy);
}

template <class T>
void swap(Caller caller, Index n, Out x, Index incx, Out y, Index incy) {
  on_pair<T, Routine::swap>(caller, n, x, incx, y, incy);
}

template <class T>
void rot(Caller caller, Index n, Out x, Index incx, Out y, Index incy, In c, In s) {
  on_pair<T, Routine::rot>(caller, n, x, incx, y, incy, load<Real<T>>(c), load<Real<T>>(s));
}

template <class T>
void rotm(Caller caller, Index n, Out x, Index incx, Out y, Index incy, In param) {
  constexpr T kIdentity = -2;
  if (n > 0 && load<T>(param) != kIdentity)
    on_pair<T, Routine::rotm>(caller, n, x, incx, y, incy, 1, 0, vector_of<T>(param, 5, 1));
}

template <class T>
void rotg(Caller /*caller*/, Out a, Out b, Real<T>* c, Out s) {
  if constexpr (kComplex<T>) {
    cpu::complex_rotg(*static_cast<T*>(a), load<T>(b), *c, *static_cast<T*>(s));
  } else {
    cpu::real_rotg(*static_cast<T*>(a), *static_cast<T*>(b), *c, *static_cast<T*>(s));
  }
}

template <class T>
void rotmg(Caller /*caller*/, T* d1, T* d2, T* x, In y, T* param) {
  cpu::rotmg(*d1, *d2, *x, load<T>(y), param);
}

template <class Result, class T, Routine R>
Result reduce(Caller caller, const Matrix& x, const Matrix& y = {}) {
  Result result = 0;
  if (x.cols <= 0) return result;
  Call call{.routine = R, .precision = kPrecisionOf<T>, .a = x, .b = y, .c = Matrix::of(&result, 1, 1, 1)};
  caller.dispatch(call);
  return result;
}

template <class T, Routine R = Routine::dot, class Result = T>
Result dot(Caller caller, Index n, In x, Index incx, In y, Index incy) {
  return reduce<Result, T, R>(caller, vector_of<T>(x, n, incx), vector_of<T>(y, n, incy));
}

template <class T>
T dotc(Caller caller, Index n, In x, Index incx, In y, Index incy) {
  return dot<T, Routine::dotc>(caller, n, x, incx, y, incy);
}

double dsdot(Caller caller, Index n, In x, Index incx, In y, Index incy) {
  return dot<float, Routine::dsdot, double>(caller, n, x, incx, y, incy);
}

float sdsdot(Caller caller, Index n, In addend, In x, Index incx, In y, Index incy) {
  return static_cast<float>(load<float>(addend) + dsdot(caller, n, x, incx, y, incy));
}

template <class T>
Real<T> nrm2(Caller caller, Index n, In x, Index incx) {
  return reduce<Real<T>, T, Routine::nrm2>(caller, vector_of<T>(x, n, incx));
}

template <class T>
Real<T> asum(Caller caller, Index n, In x, Index incx) {
  return incx > 0 ? reduce<Real<T>, T, Routine::asum>(caller, vector_of<T>(x, n, incx)) : 0;
}

// From 1; 0 if there is no such element.
template <class T, Routine R = Routine::iamax>
Index iamax(Caller caller, Index n, In x, Index incx) {
  return incx > 0 ? reduce<Index, T, R>(caller, vector_of<T>(x, n, incx)) : 0;
}

template <class T>
Index iamin(Caller caller, Index n, In x, Index incx) {
  return iamax<T, Routine::iamin>(caller, n, x, incx);
}

template <class T>
Real<T> cabs1(Caller /*caller*/, In z) {
  return std::abs(load<T>(z).real()) + std::abs(load<T>(z).imag());
}

CBLAS_INDEX from_zero(Index position) { return position > 0 ? static_cast<CBLAS_INDEX>(position - 1) : 0; }
gpublas_complex_float to_c(Complex z) { return std::bit_cast<gpublas_complex_float>(z); }
gpublas_complex_double to_c(DoubleComplex z) { return std::bit_cast<gpublas_complex_double>(z); }

template <class T>
void store(Caller caller, T value, Out result) {
  if (!caller.is_dry_run() && !caller.was_replayed()) *static_cast<T*>(result) = value;
}

}  // namespace
}  // namespace gpublas::abi

using namespace gpublas::abi;
using gpublas::Naming;

#include "routines/level1_entries.inc"
