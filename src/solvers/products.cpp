#include "solvers/products.h"

namespace gpublas::solvers {
namespace {

Op op_in(Precision precision, Op op) { return make_op(transposes(op), is_complex(precision) && conjugates(op)); }

Call with_triangle(Routine routine, Side side, Op op, const Factor& triangle, const DeviceMatrix& b) {
  return {.routine = routine,
          .precision = b.precision,
          .op_a = op_in(b.precision, op),
          .uplo = triangle.band.highest == 0 ? Uplo::upper : Uplo::lower,
          .side = side,
          .diag = triangle.diagonal == Diagonal::one ? Diag::unit : Diag::stored,
          .alpha = Scalar::one(b.precision),
          .a = triangle.matrix,
          .c = b};
}

}  // namespace

void multiply(Workspace& gpu, const Product& product, const gpu::Repeat& repeat) {
  const Precision own = product.c.precision;
  const Call call{.routine = Routine::gemm,
                  .precision = own,
                  .op_a = op_in(own, product.op_a),
                  .op_b = op_in(own, product.op_b),
                  .alpha = Scalar::of(own, product.alpha),
                  .beta = Scalar::of(own, product.beta),
                  .a = product.a,
                  .b = product.b,
                  .c = product.c};
  gpu.run(call, repeat);
}

void divide(Workspace& gpu, Side side, Op op, const Factor& triangle, const DeviceMatrix& b) {
  gpu.run(with_triangle(Routine::trsm, side, op, triangle, b));
}

}  // namespace gpublas::solvers
