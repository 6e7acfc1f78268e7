// Arguments as callers pass them, turned into the library's own types.
#pragma once

#include <optional>

#include "abi/public.h"
#include "core/call.h"

namespace gpublas::abi {

inline std::optional<Op> decode_op(const char* letter) {
  switch (*letter) {
    case 'N':
    case 'n': return Op::none;
    case 'T':
    case 't': return Op::transpose;
    case 'C':
    case 'c': return Op::adjoint;
    default: return std::nullopt;
  }
}

// As an int, since a C caller may pass any value.
inline std::optional<Op> decode_op(int transpose) {
  switch (transpose) {
    case CblasNoTrans: return Op::none;
    case CblasTrans: return Op::transpose;
    case CblasConjTrans: return Op::adjoint;
    case CblasConjNoTrans: return Op::conjugate;
    default: return std::nullopt;
  }
}

// Conjugation means nothing to real numbers.
template <class T>
Op for_type(Op op) {
  if constexpr (is_complex(kPrecisionOf<T>)) return op;
  return transposes(op) ? Op::transpose : Op::none;
}

template <class T>
T load(const void* address) {
  return *static_cast<const T*>(address);
}

// CBLAS passes real scalars by value.
template <class T>
T load(T value) {
  return value;
}

// With a negative increment, the first element is the last in memory.
template <class T>
Matrix decode_vector(const T* x, Index n, Index increment) {
  return Matrix::of(increment < 0 ? x - (n - 1) * increment : x, 1, n, increment);
}

}  // namespace gpublas::abi
