// A = Q R, with Q as reflectors, and forming and applying Q.
#include "solvers/solvers.h"
#include "solvers/stages.h"

namespace gpublas::solvers {
namespace {

DeviceMatrix in_precision(Workspace& gpu, const DeviceMatrix& matrix, Precision precision) {
  const DeviceMatrix copy = gpu.allocate(matrix.rows, matrix.cols, precision);
  gpu.copy(matrix, copy);
  return copy;
}

DeviceMatrix reflected(Workspace& gpu, Op op, const Reflectors& q, const DeviceMatrix& probes) {
  const DeviceMatrix result = in_precision(gpu, probes, gpu.precision());
  q.apply(op, result);
  return in_precision(gpu, result, probes.precision);
}

// The errors of a tall matrix's long sums grow with its rows, not its columns. Single precision still gets the stricter
// limit, since a failure there only costs a second try in double.
double orthogonality_limit(const Workspace& gpu, const DeviceMatrix& a) {
  return limit(gpu, is_double(gpu.precision()) ? a.rows : std::min(a.rows, a.cols));
}

// I - tau v v^H is orthogonal if |tau|^2 |v|^2 = 2 re(tau).
double share_of_reflectors(Workspace& gpu, const Reflectors& q, const DeviceMatrix& tau, const DeviceMatrix& probes) {
  const Sketch vectors(gpu, times(gpu, Op::adjoint, lower(q.vectors()), probes));
  const CpuMatrix factors = gpu.read(tau);
  const auto error = [&](Index i) {
    return std::abs(std::norm(factors(i)) * vectors.squares(i) - 2 * factors.real(i)) * vectors.squares(i);
  };
  return worst_share(tau.rows, error,
                     [allowed = orthogonality_limit(gpu, q.vectors())](Index /*i*/) { return allowed; });
}

void apply_q(Workspace& gpu, const auto& call, const DeviceMatrix& tau) {
  const Reflectors q(gpu, gpu.upload(call.a), tau);
  const DeviceMatrix c = gpu.upload(call.c);
  if (call.side == 'L') {
    reflect(gpu, call.trans == 'N' ? Op::none : Op::adjoint, q, c);
  } else {
    const DeviceMatrix adjoint = gpu.copy_of(c, {.op = Op::adjoint});
    reflect(gpu, call.trans == 'N' ? Op::adjoint : Op::none, q, adjoint);
    gpu.copy(adjoint, c, {.op = Op::adjoint});
  }
  gpu.commit({{c, call.c}});
}

void check_factors(Workspace& gpu, const Reflectors& q, const DeviceMatrix& a, const DeviceMatrix& tau,
                   const DeviceMatrix& probes, const DeviceMatrix& image) {
  const DeviceMatrix of_factors = times(gpu, Op::adjoint, upper(a), reflected(gpu, Op::adjoint, q, probes));
  const Sketch input = moderate_input(gpu, image), product(gpu, of_factors);
  gpu.reject_unless_passes(Check::orthogonality, share_of_reflectors(gpu, q, tau, probes));
  check_equal(gpu, Check::residual, product, input, limit(gpu, tau.rows) * input.largest_sum());
}

struct QrFactors {
  DeviceMatrix a;
  Reflectors q;
};

// For a matrix that the factors replace.
QrFactors factorise_callers(Workspace& gpu, const Operand& matrix, const DeviceMatrix& tau, Index block_width = 0) {
  const Index width = round_up(4 * gpu.tile_edge(), std::max<Index>(block_width, 1));
  if (tau.rows < 4 * width) {
    const DeviceMatrix a = gpu.upload(matrix);
    return {a, factorise_qr(gpu, a, tau, block_width)};
  }
  const Stages stages(gpu, matrix, width);
  const DeviceMatrix a = stages.a;
  const Reflectors q(gpu, a, tau.rows, block_width);
  const auto factorise = [&](Range stage) {
    const DeviceMatrix part = a.block({{stage.begin, a.rows}, stage});
    gpu.run(lapack::geqrf(part.rows, part.cols, part, tau.rows_in(stage)));
    q.take(stage, a, tau);
  };
  const auto update = [&](Range stage) { q.apply(stage, Op::adjoint, a.columns({stage.end, a.cols})); };
  stages.upload(gpu, matrix, [&] { factorise(stages.first); });
  update(stages.first);
  factorise(stages.middle);
  gpu.deliver_all_but({a, matrix}, {{0, a.rows}, {stages.last.begin, a.cols}});
  update(stages.middle);
  factorise(stages.last);
  update(stages.last);
  check_factors(gpu, q, a, tau, stages.probes, stages.image);
  return {a, q};
}

}  // namespace

Reflectors factorise_qr(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& tau, Index block_width) {
  const DeviceMatrix probes = random_probes(gpu, a.rows);
  const DeviceMatrix image = times(gpu, Op::adjoint, {a}, probes);
  gpu.run(lapack::geqrf(a.rows, a.cols, a, tau));
  const Reflectors q(gpu, a, tau, block_width);
  check_factors(gpu, q, a, tau, probes, image);
  return q;
}

// Since Q is orthogonal, the result X solves op(Q)^H X = C, and is checked as such a solution.
void reflect(Workspace& gpu, Op op, const Reflectors& q, const DeviceMatrix& c, double slack) {
  const DeviceMatrix probes = random_probes(gpu, c.rows);
  const SolutionCheck check(gpu, c, probes, Made::lately);
  q.apply(op, c);
  check.run(c, reflected(gpu, op, q, probes), slack);
}

TallQr::TallQr(Workspace& gpu, const DeviceMatrix& a)
    : is_adjoint(a.rows < a.cols),
      factors(is_adjoint ? gpu.copy_of(a, {.op = Op::adjoint}) : a),
      q(factorise_qr(gpu, factors, gpu.allocate(factors.cols, 1))) {}

DeviceMatrix TallQr::copy_of_r(Workspace& gpu, Op op) const {
  const DeviceMatrix r = gpu.copy_of(upper(factors).matrix, {.op = op});
  gpu.copy({}, r, {.band = transposes(op) ? Band{.highest = -1} : Band{.lowest = 1}, .factor = 0});
  return r;
}

DeviceMatrix TallQr::lengthen(Workspace& gpu, const DeviceMatrix& u, Index count) const {
  const DeviceMatrix result = count == u.cols ? factors : gpu.allocate(factors.rows, count);
  set_to_identity(gpu, result);
  gpu.copy(u, result.corner(u.rows, u.cols));
  // Rounding errors of repeated rows add up instead of cancelling. LAPACK's tests allow more per vector when there are
  // fewer vectors than rows, and so does this check.
  const double slack = std::sqrt(static_cast<double>(result.rows) / static_cast<double>(count));
  reflect(gpu, Op::none, q, result, is_double(gpu.precision()) ? slack : 1);
  return result;
}

void geqrf(Workspace& gpu, const lapack::Geqrf& call) {
  const DeviceMatrix tau = gpu.allocate_for(call.tau);
  gpu.commit({{factorise_callers(gpu, call.a, tau).a, call.a}, {tau, call.tau}});
}

void geqrt(Workspace& gpu, const lapack::Geqrt& call) {
  const auto [a, q] = factorise_callers(gpu, call.a, gpu.allocate(std::min(call.m, call.n), 1), call.nb);
  gpu.commit({{a, call.a}, {q.triangles(), call.t}});
}

void ormqr(Workspace& gpu, const lapack::Ormqr& call) { apply_q(gpu, call, gpu.upload(call.tau)); }

// Our own blocks are wider, and they need only the diagonals of the caller's.
void gemqrt(Workspace& gpu, const lapack::Gemqrt& call) {
  std::vector<std::complex<double>> tau(call.k);
  with_type(gpu.callers_precision(), [&]<class T>(T) {
    for (Index i = 0; i < call.k; ++i) tau[i] = call.t.matrix.at<T>(i % call.nb, i);
  });
  apply_q(gpu, call, gpu.upload(tau));
}

void orgqr(Workspace& gpu, const lapack::Orgqr& call) {
  // The probes go through the same products as the identity, in columns beside it.
  const DeviceMatrix both = gpu.allocate(call.m, call.n + kProbes, gpu.precision());
  const DeviceMatrix a = both.corner(call.m, call.n), beside = both.block({{0, call.m}, {call.n, both.cols}});
  gpu.upload(call.a, a);
  const DeviceMatrix tau = gpu.upload(call.tau);
  const Reflectors q(gpu, a, tau);
  const DeviceMatrix probes = random_probes(gpu, call.m), few = probes.corner(call.n, kProbes);
  set_to_identity(gpu, a);
  gpu.fill(beside, 0);
  gpu.copy(few, beside.corner(call.n, kProbes));
  q.apply_to_triangle(both);

  const DeviceMatrix image = times(gpu, Op::none, {a}, few);
  const DeviceMatrix there_and_back = times(gpu, Op::adjoint, {a}, image);
  const double share_of_input = share_of_reflectors(gpu, q, tau, probes);
  Workspace::require(!std::isnan(share_of_input));
  // A caller may pass any reflectors, and only orthogonal ones make an orthogonal Q.
  const double allowed = orthogonality_limit(gpu, a);
  if (share_of_input <= 1) check_equal(gpu, Check::orthogonality, gpu.read(there_and_back), gpu.read(few), allowed);
  const Sketch expected(gpu, beside.corner(call.n, kProbes));
  check_equal(gpu, Check::residual, expected, gpu.read(image.corner(call.n, kProbes)),
              allowed * std::max(1.0, expected.largest_product()));
  Workspace::require(share_of_input <= 1 || is_finite(gpu, {a}));
  gpu.commit({{a, call.a}});
}

}  // namespace gpublas::solvers
