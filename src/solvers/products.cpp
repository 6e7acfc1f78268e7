#include "solvers/products.h"

namespace gpublas::solvers {
namespace {

Op op_in(Precision precision, Op op) { return make_op(transposes(op), is_complex(precision) && conjugates(op)); }

Uplo uplo_of(const Factor& triangle) { return triangle.band.highest == 0 ? Uplo::upper : Uplo::lower; }

Call with_triangle(Routine routine, Side side, Op op, const Factor& triangle, const DeviceMatrix& b) {
  return {.routine = routine,
          .precision = b.precision,
          .op_a = op_in(b.precision, op),
          .uplo = uplo_of(triangle),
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

void add_squares(Workspace& gpu, double alpha, const DeviceMatrix& a, double beta, const Factor& c) {
  gpu.run(Call{.routine = is_complex(a.precision) ? Routine::herk : Routine::syrk,
               .precision = a.precision,
               .op_a = op_in(a.precision, Op::adjoint),
               .uplo = uplo_of(c),
               .alpha = Scalar::of(a.precision, alpha),
               .beta = Scalar::of(a.precision, beta),
               .a = a,
               .b = a,
               .c = c.matrix});
}

void multiply(Workspace& gpu, Op op, const Factor& triangle, const DeviceMatrix& b) {
  gpu.run(with_triangle(Routine::trmm, Side::left, op, triangle, b));
}

void divide(Workspace& gpu, Side side, Op op, const Factor& triangle, const DeviceMatrix& b) {
  gpu.run(with_triangle(Routine::trsm, side, op, triangle, b));
}

void mirror(Workspace& gpu, Op op, const Factor& triangle) {
  const DeviceMatrix& a = triangle.matrix;
  gpu.copy(a, a, {.band = uplo_of(triangle) == Uplo::upper ? Band{.lowest = 1} : Band{.highest = -1}, .op = op});
  if (!conjugates(op) || !is_complex(a.precision)) return;
  const Index part = a.element_size / 2;
  gpu.fill({{a.data + part, 1, a.cols, 2 * (a.ld + 1), part}, real_of(a.precision)}, 0);
}

void move_first_rows(Workspace& gpu, const DeviceMatrix& a, const std::vector<int>& order) {
  if (order.empty()) return;
  const DeviceMatrix first = a.rows_in({0, std::ssize(order)}), moved = gpu.temporary(first.rows, a.cols, a.precision);
  gpu.copy(first, moved, {.row_order = gpu.upload(order)});
  gpu.copy(moved, first);
}

void set_to_identity(Workspace& gpu, const DeviceMatrix& a) {
  gpu.fill(a, 0);
  gpu.fill(a.diagonal(), 1);
}

DeviceMatrix identity(Workspace& gpu, Index n) {
  const DeviceMatrix result = gpu.allocate(n, n);
  set_to_identity(gpu, result);
  return result;
}

}  // namespace gpublas::solvers
