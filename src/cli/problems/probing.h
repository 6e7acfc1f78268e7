// A matrix is checked through its product with a random vector.
#pragma once

#include <algorithm>
#include <mutex>

#include "cli/problems/values.h"
#include "core/call.h"

namespace gpublas::problems {

// Sums are checked in double precision.
template <class T>
using Exact = std::conditional_t<kComplex<T>, std::complex<double>, double>;

// op(matrix) x, where element(row, col) is what the matrix holds there.
template <class E>
std::vector<E> times(const Matrix& matrix, Op op, const std::vector<E>& x, auto element) {
  std::vector<E> y(transposes(op) ? matrix.cols : matrix.rows);
  std::mutex lock;
  in_parallel(matrix.cols, [&](Range cols) {
    std::vector<E> part(y.size());
    for (Index col = cols.begin; col < cols.end; ++col) {
      for (Index row = 0; row < matrix.rows; ++row) {
        const E value(element(row, col));
        part[transposes(op) ? col : row] +=
            multiply(conjugates(op) ? conjugate(value) : value, x[transposes(op) ? row : col]);
      }
    }
    const std::lock_guard guard(lock);
    std::ranges::transform(y, part, y.begin(), std::plus());
  });
  return y;
}

template <class E>
std::vector<E> random_probe(Index length) {
  std::vector<E> x(length);
  for (Index i = 0; i < length; ++i) x[i] = random_element<E>(kSeedProbe, i);
  return x;
}

}  // namespace gpublas::problems
