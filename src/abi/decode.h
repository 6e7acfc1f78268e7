// Arguments as Fortran and CBLAS callers pass them, brought to one form.
#pragma once

#include <string_view>

#include "abi/public.h"
#include "core/call.h"

namespace gpublas::abi {

using Complex = std::complex<float>;
using DoubleComplex = std::complex<double>;

// Scalars and arrays of any precision. CBLAS's real scalars are passed on by address, as all others are.
using In = const void*;
using Out = void*;

inline In decode(const float& scalar) { return &scalar; }
inline In decode(const double& scalar) { return &scalar; }
template <class T>
T* decode(T* array) {
  return array;
}

inline Index decode(int number) { return number; }
inline Index decode(const int* number) { return *number; }
inline Index decode(std::int64_t number) { return number; }
inline Index decode(const std::int64_t* number) { return *number; }

inline char upper_case(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

// An option is Fortran's letter for it, in upper case. What is no letter does not become one.
inline char decode(const char* word) { return static_cast<char>(*word & ~('a' - 'A')); }

// A C caller may pass any value.
inline char letter_of(unsigned value, unsigned first, std::string_view letters) {
  return value - first < letters.size() ? letters[value - first] : '?';
}
inline char decode(CBLAS_LAYOUT layout) { return letter_of(layout, CblasRowMajor, "RC"); }
inline char decode(CBLAS_TRANSPOSE trans) { return letter_of(trans, CblasNoTrans, "NTCR"); }
inline char decode(CBLAS_UPLO uplo) { return letter_of(uplo, CblasUpper, "UL"); }
inline char decode(CBLAS_DIAG diag) { return letter_of(diag, CblasNonUnit, "NU"); }
inline char decode(CBLAS_SIDE side) { return letter_of(side, CblasLeft, "LR"); }

// Conjugation means nothing to real numbers.
template <class T>
Op op_of(char trans) {
  return make_op(trans == 'T' || trans == 'C', kComplex<T> && (trans == 'C' || trans == 'R'));
}
inline Diag diag_of(char diag) { return diag == 'U' ? Diag::unit : Diag::stored; }

template <class T>
T load(In scalar) {
  return *static_cast<const T*>(scalar);
}

// With a negative increment, the first element is the last in memory.
template <class T>
Matrix vector_of(In x, Index n, Index increment) {
  const auto* lowest = static_cast<const T*>(x);
  return Matrix::of(increment < 0 && n > 0 ? lowest - (n - 1) * increment : lowest, 1, n, increment);
}

}  // namespace gpublas::abi
