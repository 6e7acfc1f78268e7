// Solving and multiplying with a triangle, and inverting one.
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

Factor upload_triangle(Workspace& gpu, const Operand& a, char diag) {
  return {gpu.upload(a), a.read, diagonal_named(diag)};
}

}  // namespace

void solve_triangular(Workspace& gpu, Op op, const Factor& triangle, const DeviceMatrix& b) {
  const DeviceMatrix probes = random_probes(gpu, b.rows);
  const DeviceMatrix image = times(gpu, make_op(!transposes(op), !conjugates(op)), triangle, probes);
  const DeviceMatrix diagonal_row = gpu.gathered(triangle.matrix.diagonal());
  const SolutionCheck check(gpu, b, probes, Made::lately);
  divide(gpu, Side::left, op, triangle, b);

  const CpuMatrix diagonal = gpu.read(diagonal_row);
  for (Index i = 0; triangle.diagonal != Diagonal::one && i < b.rows; ++i) Workspace::require(diagonal(0, i) != 0.0);
  check.run(b, image, Sketch(gpu, image).largest_sum());
}

void multiply_triangular(Workspace& gpu, Op op, const Factor& triangle, const DeviceMatrix& b) {
  const DeviceMatrix probes = random_probes(gpu, b.rows);
  const DeviceMatrix image = times(gpu, make_op(!transposes(op), !conjugates(op)), triangle, probes);
  const DeviceMatrix before = times(gpu, Op::adjoint, {b}, image);
  multiply(gpu, op, triangle, b);
  const DeviceMatrix after = times(gpu, Op::adjoint, {b}, probes);

  const Sketch expected(gpu, before), found(gpu, after);
  const double size = Sketch(gpu, image).largest_sum();
  Workspace::require(std::isfinite(size + expected.largest_sum()));
  const auto error = [&](Index col) { return distance(found, expected, col); };
  const auto allowed = [&](Index col) { return limit(gpu, b.rows) * size * expected.length(col, b.rows); };
  gpu.reject_unless_passes(Check::residual, worst_share(b.cols, error, allowed));
}

void trtrs(Workspace& gpu, const lapack::Trtrs& call) {
  const Factor a = upload_triangle(gpu, call.a, call.diag);
  const DeviceMatrix b = gpu.upload(call.b);
  solve_triangular(gpu, make_op(call.trans != 'N', call.trans == 'C'), a, b);
  gpu.commit({{b, call.b}});
}

void trtri(Workspace& gpu, const lapack::Trtri& call) {
  const Factor a = upload_triangle(gpu, call.a, call.diag);
  const DeviceMatrix inverse = identity(gpu, call.n);
  solve_triangular(gpu, Op::none, a, inverse);
  gpu.commit({{inverse, call.a}});
}

}  // namespace gpublas::solvers
