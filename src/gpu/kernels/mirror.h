// The kernels that complete a symmetric or Hermitian product from its lower triangle.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// `count` matrices of one shape, each so many elements past the last. A thread takes a few neighbours in a row, so that
// a warp uses whole cache lines of both a matrix and its transpose.
struct Batch {
  Array first;
  Count count = 1, stride = 0;

  static constexpr Count kColumnsEach = 8;
  [[nodiscard]] GPUBLAS_ANYWHERE Count groups() const { return (first.cols + kColumnsEach - 1) / kColumnsEach; }
  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return first.rows * groups() * count; }

  // Calls visit(matrix, row, col).
  template <class Visit>
  GPUBLAS_ANYWHERE void for_each_element(Count thread, Visit visit) const {
    const Count group = thread / first.rows, matrix = group / groups();
    const Count row = thread - group * first.rows, begin = (group - matrix * groups()) * kColumnsEach;
    for (Count col = begin; col < least(begin + kColumnsEach, first.cols); ++col) visit(matrix, row, col);
  }

  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> load(Count matrix, Count row, Count col) const {
    return first.load<Complex>(matrix * stride + row, col);
  }
  template <bool Complex>
  GPUBLAS_ANYWHERE void store(Count matrix, Count row, Count col, Number<Complex> value) const {
    first.store<Complex>(matrix * stride + row, col, value);
  }
};

// to = the transpose or adjoint of `from`. If they are the same squares, the lower triangle is the one that stays.
struct Mirror {
  Batch from, to;
  bool is_hermitian;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return to.threads(); }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const bool is_in_place = from.first.data == to.first.data;
    to.for_each_element(thread, [&](Count matrix, Count i, Count j) {
      if (is_in_place && i > j) return;
      Number<Complex> value = from.load<Complex>(matrix, j, i).conjugated_if(is_hermitian);
      if (is_in_place && i == j && is_hermitian) value.im = 0;
      to.store<Complex>(matrix, i, j, value);
    });
  }
};

// to = from + beta to. With beta = 0, `to` is not read.
struct AddScaled {
  Batch from, to;
  double beta_re, beta_im;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return to.threads(); }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    to.for_each_element(thread, [&](Count matrix, Count i, Count j) {
      Number<Complex> sum = from.load<Complex>(matrix, i, j);
      if (beta_re != 0 || beta_im != 0) {
        const Number<Complex> old = to.load<Complex>(matrix, i, j);
        // A complex product with a real number would turn an infinite part into NaN.
        sum = sum + (beta_im == 0 ? Number<Complex>{beta_re * old.re, beta_re * old.im}
                                  : Number<Complex>{beta_re, beta_im} * old);
      }
      to.store<Complex>(matrix, i, j, sum);
    });
  }
};

}  // namespace gpublas::gpu::kernels
