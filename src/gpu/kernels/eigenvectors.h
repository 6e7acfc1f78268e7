// The kernel that normalises the eigenvectors of a general matrix.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// Gives each vector length 1, and makes its largest element real. Of a real matrix's conjugate pair only the first is
// stored: its real part in one column, whose value has a positive imaginary part, and its imaginary part in the next.
struct NormaliseEigenvectors {
  Array vectors;
  Array imaginary_parts;  // of a real matrix's values

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return vectors.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count col) const {
    const double imaginary = Complex ? 0 : imaginary_parts.load<false>(col, 0).re;
    if (imaginary < 0) return;
    const bool is_pair = imaginary > 0;
    const auto element = [&](Count row) {
      const Number<Complex> own = vectors.load<Complex>(row, col);
      return Number<true>{own.re, is_pair ? vectors.load<false>(row, col + 1).re : own.im};
    };
    double squares = 0, lost = 0, largest = -1;
    Count peak = 0;
    for (Count row = 0; row < vectors.rows; ++row) {
      const double square = element(row).square(), term = square - lost, sum = squares + term;
      lost = (sum - squares) - term;
      squares = sum;
      peak = square > largest ? row : peak;
      largest = square > largest ? square : largest;
    }
    // Squares that have overflowed must make NaNs, not zeros.
    const double scale = root(squares) / squares / root(largest);
    const Number<true> factor{element(peak).re * scale, -element(peak).im * scale};
    for (Count row = 0; row < vectors.rows; ++row) {
      Number<true> result;
      result.add_product(element(row), factor);
      if (row == peak) result.im = 0;
      vectors.store<Complex>(row, col, {result.re, result.im});
      if (is_pair) vectors.store<false>(row, col + 1, {result.im});
    }
  }
};

}  // namespace gpublas::gpu::kernels
