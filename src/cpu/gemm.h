// A portable, single-threaded matrix product.
#pragma once

#include <algorithm>
#include <array>

#include "core/call.h"

namespace gpublas::cpu {

template <class T>
T element(const Matrix& matrix, Op op, Index row, Index col) {
  const T value = transposes(op) ? matrix.at<T>(col, row) : matrix.at<T>(row, col);
  return conjugates(op) ? conjugate(value) : value;
}

// c += alpha op(a) op(b). A block of op(a) is copied to the stack, so that the inner loop is the same for every op.
template <class T>
void add_product(const Call& call) {
  constexpr Index kRows = 256 / sizeof(T);
  constexpr Index kTerms = 64;
  const T alpha = call.alpha.as<T>();
  std::array<std::array<T, kRows>, kTerms> block;
  for (Index first_term = 0; first_term < call.depth(); first_term += kTerms) {
    const Index terms = std::min(kTerms, call.depth() - first_term);
    for (Index first_row = 0; first_row < call.c.rows; first_row += kRows) {
      const Index rows = std::min(kRows, call.c.rows - first_row);
      for (Index p = 0; p < terms; ++p) {
        for (Index i = 0; i < rows; ++i) block[p][i] = element<T>(call.a, call.op_a, first_row + i, first_term + p);
      }
      for (Index col = 0; col < call.c.cols; ++col) {
        std::array<T, kRows> sums{};
        for (Index p = 0; p < terms; ++p) {
          const T factor = element<T>(call.b, call.op_b, first_term + p, col);
          for (Index i = 0; i < rows; ++i) sums[i] += multiply(block[p][i], factor);
        }
        for (Index i = 0; i < rows; ++i) call.c.at<T>(first_row + i, col) += multiply(alpha, sums[i]);
      }
    }
  }
}

}  // namespace gpublas::cpu
