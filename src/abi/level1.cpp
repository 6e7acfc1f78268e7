// Level 1 has no invalid arguments: a count below one is an empty vector.
#include "abi/decode.h"
#include "route/dispatch.h"

namespace gpublas::abi {
namespace {

template <class Result, class T>
Result reduce(Routine routine, const Matrix& x, const Matrix& y = {}) {
  Result result = 0;
  route::dispatch(
      {.routine = routine, .precision = kPrecisionOf<T>, .a = x, .b = y, .c = Matrix::of(&result, 1, 1, 1)});
  return result;
}

template <class T>
T dot(Index n, const T* x, Index incx, const T* y, Index incy) {
  return n > 0 ? reduce<T, T>(Routine::dot, decode_vector(x, n, incx), decode_vector(y, n, incy)) : 0;
}

template <class T>
T nrm2(Index n, const T* x, Index incx) {
  return n > 0 ? reduce<T, T>(Routine::nrm2, decode_vector(x, n, incx)) : 0;
}

// From 1; 0 if there is no such element.
template <class T>
Index iamax(Index n, const T* x, Index incx) {
  return n > 0 && incx > 0 ? reduce<Index, T>(Routine::iamax, decode_vector(x, n, incx)) : 0;
}

template <class T>
void axpy(Index n, T alpha, const T* x, Index incx, T* y, Index incy) {
  if (n <= 0 || alpha == T(0)) return;
  route::dispatch({.routine = Routine::axpy,
                   .precision = kPrecisionOf<T>,
                   .alpha = Scalar(alpha),
                   .a = decode_vector(x, n, incx),
                   .c = decode_vector(y, n, incy)});
}

CBLAS_INDEX from_zero(Index position) { return position > 0 ? static_cast<CBLAS_INDEX>(position - 1) : 0; }

}  // namespace
}  // namespace gpublas::abi

namespace entry = gpublas::abi;

float sdot_(const int* n, const float* x, const int* incx, const float* y, const int* incy) {
  return entry::dot(*n, x, *incx, y, *incy);
}
float cblas_sdot(int n, const float* x, int incx, const float* y, int incy) { return entry::dot(n, x, incx, y, incy); }

void saxpy_(const int* n, const float* alpha, const float* x, const int* incx, float* y, const int* incy) {
  entry::axpy(*n, *alpha, x, *incx, y, *incy);
}
void cblas_saxpy(int n, float alpha, const float* x, int incx, float* y, int incy) {
  entry::axpy(n, alpha, x, incx, y, incy);
}

float snrm2_(const int* n, const float* x, const int* incx) { return entry::nrm2(*n, x, *incx); }
float cblas_snrm2(int n, const float* x, int incx) { return entry::nrm2(n, x, incx); }

int isamax_(const int* n, const float* x, const int* incx) { return static_cast<int>(entry::iamax(*n, x, *incx)); }
CBLAS_INDEX cblas_isamax(int n, const float* x, int incx) { return entry::from_zero(entry::iamax(n, x, incx)); }
