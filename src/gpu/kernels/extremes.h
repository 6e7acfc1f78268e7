// The kernel that precedes an emulated product.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// Sets `found` if a number is not finite, or so large or small that a product of two could leave the normal range.
struct FindExtremes {
  Array matrices;
  Count count, stride;
  List<int> found;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return matrices.rows * matrices.cols * count; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count line = thread / matrices.rows;
    const auto [re, im] =
        matrices.load<Complex>(thread % matrices.rows + line / matrices.cols * stride, line % matrices.cols);
    const auto is_plain = [](double x) { return x == 0 || (absolute(x) > 0x1p-480 && absolute(x) < 0x1p480); };
    if (!is_plain(re) || !is_plain(im)) *found = 1;
  }
};

}  // namespace gpublas::gpu::kernels
