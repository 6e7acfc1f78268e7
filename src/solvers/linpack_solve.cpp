// Applying R's QR factorisation to many columns, which the host does one at a time.
#include "solvers/linpack.h"
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// Changes what lies below the diagonal of `a`.
Reflectors reflectors_of(Workspace& gpu, const DeviceMatrix& a, const Operand& qraux) {
  std::vector<double> tau(a.cols), reciprocals(a.cols);
  for (Index i = 0; i < std::min(a.cols, a.rows - 1); ++i) {
    tau[i] = qraux.matrix.at<double>(i, 0);
    reciprocals[i] = tau[i] != 0 ? 1 / tau[i] : 0;
  }
  gpu.copy(a, a, {.band = {.lowest = 1}, .col_factors = gpu.upload(reciprocals)});
  return in_growing_blocks({gpu, a, gpu.upload(tau)});
}

// Y, reflected.
struct ReflectedSides {
  ReflectedSides(Workspace& gpu, Op op, const auto& call, const Operand& output)
      : a(gpu.upload_copy(call.a)), y(gpu.upload_copy(call.y)), q(reflectors_of(gpu, a, call.qraux)) {
    require_apart(call.y, output);
    reflect_design(gpu, op, q, y);
  }

  DeviceMatrix a, y;
  Reflectors q;
};

void project(Workspace& gpu, const auto& call, Range columns, const Operand& output) {
  const ReflectedSides sides(gpu, Op::adjoint, call, output);
  gpu.commit({{projection_from(gpu, sides.q, sides.y, columns), output}, {sides.y, call.y}});
}

}  // namespace

Reflectors in_growing_blocks(Reflectors q) {
  std::vector<Index> cuts;
  for (Index place = 1; place < q.vectors().cols; place *= 2) cuts.push_back(place);
  q.cut_at(std::move(cuts));
  return q;
}

// The limit becomes 5 n rounding errors, where LAPACK's tests allow 30 n.
void reflect_design(Workspace& gpu, Op op, const Reflectors& q, const DeviceMatrix& c) {
  reflect(gpu, op, q, c, std::max(std::sqrt(static_cast<double>(c.rows)) / 2, 1.0));
}

DeviceMatrix coefficients_from(Workspace& gpu, const DeviceMatrix& r, const DeviceMatrix& effects) {
  const DeviceMatrix coefficients = gpu.copy_of(effects.rows_in({0, r.cols}));
  solve_triangular(gpu, Op::none, upper(r), coefficients);
  return coefficients;
}

DeviceMatrix projection_from(Workspace& gpu, const Reflectors& q, const DeviceMatrix& effects, Range columns) {
  const DeviceMatrix projection = gpu.zeros(effects.rows, effects.cols, effects.precision);
  gpu.copy(effects.rows_in(columns), projection.rows_in(columns));
  reflect_design(gpu, Op::none, q, projection);
  return projection;
}

void qrqy(Workspace& gpu, const lapack::Qrqy& call) {
  gpu.commit({{ReflectedSides(gpu, Op::none, call, call.qy).y, call.qy}});
}

void qrqty(Workspace& gpu, const lapack::Qrqty& call) {
  gpu.commit({{ReflectedSides(gpu, Op::adjoint, call, call.qty).y, call.qty}});
}

void qrcf(Workspace& gpu, const lapack::Qrcf& call) {
  const ReflectedSides sides(gpu, Op::adjoint, call, call.b);
  gpu.commit({{coefficients_from(gpu, sides.a, sides.y), call.b}, {sides.y, call.y}});
}

void qrrsd(Workspace& gpu, const lapack::Qrrsd& call) { project(gpu, call, {call.k, call.n}, call.rsd); }

void qrxb(Workspace& gpu, const lapack::Qrxb& call) { project(gpu, call, {0, call.k}, call.xb); }

}  // namespace gpublas::solvers
