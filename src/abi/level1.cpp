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
void real_scal(Caller caller, Index n, In alpha, Out x, Index incx) {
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

[[maybe_unused]] float sdsdot(Caller caller, Index n, In addend, In x, Index incx, In y, Index incy) {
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
Integer iamax(Caller caller, Index n, In x, Index incx) {
  return incx > 0 ? static_cast<Integer>(reduce<Index, T, R>(caller, vector_of<T>(x, n, incx))) : 0;
}

template <class T>
Integer iamin(Caller caller, Index n, In x, Index incx) {
  return iamax<T, Routine::iamin>(caller, n, x, incx);
}

template <class T>
Real<T> cabs1(Caller /*caller*/, In z) {
  return std::abs(load<T>(z).real()) + std::abs(load<T>(z).imag());
}

CBLAS_INDEX from_zero(Integer position) { return position > 0 ? static_cast<CBLAS_INDEX>(position - 1) : 0; }
gpublas_complex_float to_c(Complex z) { return std::bit_cast<gpublas_complex_float>(z); }
gpublas_complex_double to_c(DoubleComplex z) { return std::bit_cast<gpublas_complex_double>(z); }

template <class T>
void store(Caller caller, T value, Out result) {
  if (!caller.rehearses() && !caller.was_replayed()) *static_cast<T*>(result) = value;
}

}  // namespace
}  // namespace gpublas::abi

// `model` is the plain naming's symbol, and `form` is fortran or cblas.
#define GPUBLAS_RETURNING(define, symbol, model, form, convert, implementation, count)                             \
  define(symbol, GPUBLAS_SIGNATURE(model)::Result, (GPUBLAS_PARAMETERS(model, count)), (GPUBLAS_UNDECODED(count)), \
         Caller::form(kNaming), convert(implementation(caller, GPUBLAS_DECODED(count))))
#define GPUBLAS_INTO_LAST(define, symbol, model, form, implementation, count)                     \
  define(symbol, void, (GPUBLAS_PARAMETERS(model, count), GPUBLAS_SIGNATURE(model)::Last result), \
         (GPUBLAS_UNDECODED(count), result), Caller::form(kNaming),                               \
         store(caller, implementation(caller, GPUBLAS_DECODED(count)), result))

#define GPUBLAS_BOTH(define, name, for_fortran, for_cblas, implementation, count)                             \
  GPUBLAS_RETURNING(define, GPUBLAS_FORTRAN_NAME(name), name##_, fortran, for_fortran, implementation, count) \
  GPUBLAS_RETURNING(define, GPUBLAS_CBLAS_NAME(name), cblas_##name, cblas, for_cblas, implementation, count)  \
  GPUBLAS_CBLAS_ALIAS(name)
// Netlib's CBLAS reaches Fortran's functions through subroutines.
#if GPUBLAS_WHOLE_BLAS
#define GPUBLAS_AS_SUBROUTINE(name, implementation, count) \
  GPUBLAS_INTO_LAST(GPUBLAS_DIRECT, GPUBLAS_FORTRAN_NAME(name##sub), name##sub_, fortran, implementation, count)
#else
#define GPUBLAS_AS_SUBROUTINE(name, implementation, count)
#endif

// The bodies for callers that expect a float as a double, or a complex number through a first argument.
#if GPUBLAS_HAS_STUBS && GPUBLAS_WHOLE_BLAS
#define GPUBLAS_FOREIGN_BODY(symbol, Result)                                                                  \
  GPUBLAS_LAY_OUT_STUB("", GPUBLAS_TEXT_OF(symbol) "foreign", GPUBLAS_TEXT_OF(GPUBLAS_FOR(foreign_, symbol))) \
  GPUBLAS_DEFINE Result GPUBLAS_FOR(foreign_, symbol)
#define GPUBLAS_AS_DOUBLE(name, count)                                                           \
  GPUBLAS_FOREIGN_BODY(GPUBLAS_FORTRAN_NAME(name), double)(GPUBLAS_PARAMETERS(name##_, count)) { \
    return GPUBLAS_BODY(GPUBLAS_FORTRAN_NAME(name))(GPUBLAS_UNDECODED(count));                   \
  }
#define GPUBLAS_BY_FIRST_ARGUMENT(name, count)                                                            \
  GPUBLAS_FOREIGN_BODY(GPUBLAS_FORTRAN_NAME(name), Out)(Out result, GPUBLAS_PARAMETERS(name##_, count)) { \
    const auto value = GPUBLAS_BODY(GPUBLAS_FORTRAN_NAME(name))(GPUBLAS_UNDECODED(count));                \
    return std::memcpy(result, &value, sizeof value);                                                     \
  }
#else
#define GPUBLAS_AS_DOUBLE(name, count)
#define GPUBLAS_BY_FIRST_ARGUMENT(name, count)
#endif

#define GPUBLAS_SUBROUTINE(name, implementation, count) \
  GPUBLAS_BOTH(GPUBLAS_FORWARDING, name, , , implementation, count)
#define GPUBLAS_POSITION(name, implementation, count) \
  GPUBLAS_BOTH(GPUBLAS_FORWARDING, name, , from_zero, implementation, count)
#define GPUBLAS_FUNCTION(name, implementation, count) \
  GPUBLAS_SUBROUTINE(name, implementation, count)     \
  GPUBLAS_AS_SUBROUTINE(name, implementation, count)
#define GPUBLAS_COMPLEX_FUNCTION(name, implementation, count)                                                      \
  GPUBLAS_INTO_LAST(GPUBLAS_FORWARDING, GPUBLAS_CBLAS_NAME(name##_sub), cblas_##name##_sub, cblas, implementation, \
                    count)                                                                                         \
  GPUBLAS_CBLAS_ALIAS(name##_sub)                                                                                  \
  GPUBLAS_RETURNING(GPUBLAS_FORWARDING, GPUBLAS_FORTRAN_NAME(name), name##_, fortran, to_c, implementation, count) \
  GPUBLAS_RETURNING(GPUBLAS_DIRECT, GPUBLAS_CBLAS_NAME(name), cblas_##name, cblas, to_c, implementation, count)    \
  GPUBLAS_CBLAS_ALIAS(name)                                                                                        \
  GPUBLAS_BY_FIRST_ARGUMENT(name, count)                                                                           \
  GPUBLAS_AS_SUBROUTINE(name, implementation, count)
// Those that no host is asked to do, except the caller's own.
#define GPUBLAS_OWN_SUBROUTINE(name, implementation, count) \
  GPUBLAS_BOTH(GPUBLAS_DIRECT, name, , , implementation, count)
#define GPUBLAS_OWN_FUNCTION(name, implementation, count) \
  GPUBLAS_OWN_SUBROUTINE(name, implementation, count)     \
  GPUBLAS_AS_SUBROUTINE(name, implementation, count)

using namespace gpublas::abi;

GPUBLAS_SUBROUTINE(saxpy, axpy<float>, 6)
GPUBLAS_SUBROUTINE(daxpy, axpy<double>, 6)
GPUBLAS_SUBROUTINE(caxpy, axpy<Complex>, 6)
GPUBLAS_SUBROUTINE(zaxpy, axpy<DoubleComplex>, 6)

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
GPUBLAS_AS_DOUBLE(sdot, 5)

GPUBLAS_COMPLEX_FUNCTION(cdotu, dot<Complex>, 5)
GPUBLAS_COMPLEX_FUNCTION(zdotu, dot<DoubleComplex>, 5)

GPUBLAS_COMPLEX_FUNCTION(cdotc, dotc<Complex>, 5)
GPUBLAS_COMPLEX_FUNCTION(zdotc, dotc<DoubleComplex>, 5)

GPUBLAS_FUNCTION(snrm2, nrm2<float>, 3)
GPUBLAS_FUNCTION(dnrm2, nrm2<double>, 3)
GPUBLAS_FUNCTION(scnrm2, nrm2<Complex>, 3)
GPUBLAS_FUNCTION(dznrm2, nrm2<DoubleComplex>, 3)
GPUBLAS_AS_DOUBLE(snrm2, 3)
GPUBLAS_AS_DOUBLE(scnrm2, 3)

GPUBLAS_FUNCTION(sasum, asum<float>, 3)
GPUBLAS_FUNCTION(dasum, asum<double>, 3)
GPUBLAS_FUNCTION(scasum, asum<Complex>, 3)
GPUBLAS_FUNCTION(dzasum, asum<DoubleComplex>, 3)
GPUBLAS_AS_DOUBLE(sasum, 3)
GPUBLAS_AS_DOUBLE(scasum, 3)

GPUBLAS_POSITION(isamax, iamax<float>, 3)
GPUBLAS_POSITION(idamax, iamax<double>, 3)
GPUBLAS_POSITION(icamax, iamax<Complex>, 3)
GPUBLAS_POSITION(izamax, iamax<DoubleComplex>, 3)
GPUBLAS_AS_SUBROUTINE(isamax, iamax<float>, 3)
GPUBLAS_AS_SUBROUTINE(idamax, iamax<double>, 3)
GPUBLAS_AS_SUBROUTINE(icamax, iamax<Complex>, 3)
GPUBLAS_AS_SUBROUTINE(izamax, iamax<DoubleComplex>, 3)

GPUBLAS_POSITION(isamin, iamin<float>, 3)
GPUBLAS_POSITION(idamin, iamin<double>, 3)
GPUBLAS_POSITION(icamin, iamin<Complex>, 3)
GPUBLAS_POSITION(izamin, iamin<DoubleComplex>, 3)

GPUBLAS_SUBROUTINE(srot, rot<float>, 7)
GPUBLAS_SUBROUTINE(drot, rot<double>, 7)
GPUBLAS_SUBROUTINE(csrot, rot<Complex>, 7)
GPUBLAS_SUBROUTINE(zdrot, rot<DoubleComplex>, 7)

GPUBLAS_SUBROUTINE(srotm, rotm<float>, 6)
GPUBLAS_SUBROUTINE(drotm, rotm<double>, 6)

#if GPUBLAS_WHOLE_BLAS
GPUBLAS_SUBROUTINE(saxpby, axpby<float>, 7)
GPUBLAS_SUBROUTINE(daxpby, axpby<double>, 7)
GPUBLAS_SUBROUTINE(caxpby, axpby<Complex>, 7)
GPUBLAS_SUBROUTINE(zaxpby, axpby<DoubleComplex>, 7)

GPUBLAS_OWN_FUNCTION(dsdot, dsdot, 5)

GPUBLAS_OWN_FUNCTION(sdsdot, sdsdot, 6)
GPUBLAS_AS_DOUBLE(sdsdot, 6)

GPUBLAS_OWN_FUNCTION(scabs1, cabs1<Complex>, 1)
GPUBLAS_OWN_FUNCTION(dcabs1, cabs1<DoubleComplex>, 1)
GPUBLAS_AS_DOUBLE(scabs1, 1)

GPUBLAS_OWN_SUBROUTINE(srotg, rotg<float>, 4)
GPUBLAS_OWN_SUBROUTINE(drotg, rotg<double>, 4)
GPUBLAS_OWN_SUBROUTINE(crotg, rotg<Complex>, 4)
GPUBLAS_OWN_SUBROUTINE(zrotg, rotg<DoubleComplex>, 4)

GPUBLAS_OWN_SUBROUTINE(srotmg, rotmg<float>, 5)
GPUBLAS_OWN_SUBROUTINE(drotmg, rotmg<double>, 5)
#endif
