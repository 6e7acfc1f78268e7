// The stand-ins define CUDA's functions with the prototypes in NVIDIA's headers, and refuse what its manuals forbid.
// They share no code with the library's own marshalling, so a wrong argument there shows.
#pragma once

#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>

#include "standin/standin.h"

namespace standin {

// A matrix argument, which must lie in device memory and have a leading dimension of at least its rows.
template <class T>
void require_matrix(const T* first, std::int64_t rows, std::int64_t cols, std::int64_t ld) {
  require(rows >= 0 && cols >= 0 && ld >= std::max<std::int64_t>(1, rows), "a size or leading dimension is invalid");
  require(rows * cols == 0 || is_on_device(first, ((cols - 1) * ld + rows) * sizeof(T)),
          "an operand leaves device memory");
}

template <class T>
void require_vector(const T* first, std::int64_t length, std::int64_t increment = 1) {
  require_matrix(first, 1, length, increment);
}

inline char letter_of(cublasOperation_t trans) {
  require(trans == CUBLAS_OP_N || trans == CUBLAS_OP_T || trans == CUBLAS_OP_C, "an invalid operation");
  return trans == CUBLAS_OP_N ? 'N' : trans == CUBLAS_OP_T ? 'T' : 'C';
}

inline char letter_of(cublasFillMode_t uplo) {
  require(uplo == CUBLAS_FILL_MODE_LOWER || uplo == CUBLAS_FILL_MODE_UPPER, "an invalid fill mode");
  return uplo == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
}

inline char letter_of(cublasSideMode_t side) { return side == CUBLAS_SIDE_LEFT ? 'L' : 'R'; }

}  // namespace standin
