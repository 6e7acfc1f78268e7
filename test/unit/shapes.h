#pragma once

#include "core/call.h"

namespace unit {

// A product without data, for code that looks only at sizes.
template <class T = double>
gpublas::Call gemm_shape(gpublas::Index m, gpublas::Index n, gpublas::Index k, gpublas::Op op_a = gpublas::Op::none,
                         gpublas::Op op_b = gpublas::Op::none) {
  static const T kAnchor{};
  const auto matrix = [](gpublas::Op op, gpublas::Index rows, gpublas::Index cols) {
    const gpublas::Region shape = stored(op, {0, rows}, {0, cols});
    return gpublas::Matrix::of(&kAnchor, shape.rows.size(), shape.cols.size(), shape.rows.size());
  };
  return {.routine = gpublas::Routine::gemm,
          .precision = gpublas::kPrecisionOf<T>,
          .op_a = op_a,
          .op_b = op_b,
          .alpha = gpublas::Scalar(T(1)),
          .a = matrix(op_a, m, k),
          .b = matrix(op_b, k, n),
          .c = matrix(gpublas::Op::none, m, n)};
}

}  // namespace unit
