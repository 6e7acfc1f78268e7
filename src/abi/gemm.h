// The arguments that gemm shares with gemmtr and the batches.
#pragma once

#include "abi/caller.h"

namespace gpublas::abi {

// In the Fortran argument list. transb follows transa.
struct GemmPositions {
  int transa = 1, m = 3, n = 4, k = 5, lda = 8, ldb = 10, ldc = 13;
};
inline constexpr GemmPositions kGemmPositions;

// Adds its checks to `caller`. The row-major product is C' = B' A'.
template <class T>
Call decode_gemm(Caller& caller, const GemmPositions& at, char transa, char transb, Index m, Index n, Index k, In alpha,
                 In a, Index lda, In b, Index ldb, In beta, In c, Index ldc) {
  const Op op_a = op_of<T>(transa);
  const Op op_b = op_of<T>(transb);
  const Matrix left = caller.matrix<T>(a, m, k, lda, op_a);
  const Matrix right = caller.matrix<T>(b, k, n, ldb, op_b);
  const Matrix result = caller.matrix<T>(c, m, n, ldc);
  caller.trans(at.transa, transa).trans(at.transa + 1, transb).size(at.m, m).size(at.n, n).size(at.k, k);
  caller.leading(at.lda, left).leading(at.ldb, right).leading(at.ldc, result);
  const bool swapped = caller.row_major();
  return {.routine = Routine::gemm,
          .precision = kPrecisionOf<T>,
          .op_a = swapped ? op_b : op_a,
          .op_b = swapped ? op_a : op_b,
          .alpha = Scalar(load<T>(alpha)),
          .beta = Scalar(load<T>(beta)),
          .a = swapped ? right : left,
          .b = swapped ? left : right,
          .c = result};
}

}  // namespace gpublas::abi
