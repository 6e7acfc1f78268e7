// The kernels that make the T of each block of reflectors.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// `triangles` is a row of squares, of which the last may be cut short. This gives each its part of `diagonal`, and
// zeros.
struct StartTriangles {
  Array diagonal, triangles;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return triangles.rows * triangles.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % triangles.rows, col = thread / triangles.rows;
    const bool is_diagonal = row == col % triangles.rows;
    triangles.store<Complex>(row, col, is_diagonal ? diagonal.load<Complex>(col, 0) : Number<Complex>());
  }
};

// On such rows of squares. Each square has pairs of groups of `half` lines along its diagonal; X11, X12 and X22 are the
// blocks of a pair. This sets product12 = left12 right22 or, if it `finishes`, product12 = -left11 right12. The factor
// on the diagonal is upper triangular.
struct JoinTriangles {
  Array left, right, product;
  Count half;
  bool finishes;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return half * product.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count col = thread / half, within = col % product.rows;
    const Count square = col - within, pair = within / (2 * half) * (2 * half);
    if (within < pair + half) return;
    const Count row = pair + thread % half;
    const Count end = finishes ? pair + half : within + 1;
    Number<Complex> sum;
    GPUBLAS_UNROLLED
    for (Count term = finishes ? pair : pair + half; term < end; ++term)
      sum.add_product(left.load<Complex>(row, square + term), right.load<Complex>(term, col));
    product.store<Complex>(row, col, finishes ? Number<Complex>{-sum.re, -sum.im} : sum);
  }
};

}  // namespace gpublas::gpu::kernels
