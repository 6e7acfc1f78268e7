// The kernel that converts between a triangle and LAPACK's packed storage, which holds its columns end to end.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

struct ConvertPacked {
  Array square;
  Array packed;  // of any shape; its elements count in column-major order
  bool is_upper, packs;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return square.rows * square.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % square.rows, col = thread / square.rows;
    if (is_upper ? row > col : row < col) return;
    const Count place = row + col * (is_upper ? col + 1 : 2 * square.rows - col - 1) / 2;
    const Count i = place % packed.rows, j = place / packed.rows;
    if (packs) return packed.store<Complex>(i, j, square.load<Complex>(row, col));
    square.store<Complex>(row, col, packed.load<Complex>(i, j));
  }
};

}  // namespace gpublas::gpu::kernels
