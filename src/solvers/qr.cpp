// A = Q R, with Q as reflectors, and forming Q.
#include "solvers/reflectors.h"
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

DeviceMatrix in_precision(Workspace& gpu, const DeviceMatrix& matrix, Precision precision) {
  const DeviceMatrix copy = gpu.allocate(matrix.rows, matrix.cols, precision);
  gpu.copy(matrix, copy);
  return copy;
}

// Sums down a tall matrix lose more than its few columns suggest. Single precision is held to the stricter limit, since
// it has double precision to turn to.
double orthogonality_limit(const Workspace& gpu, const DeviceMatrix& a) {
  return limit(gpu, is_double(gpu.precision()) ? a.rows : std::min(a.rows, a.cols));
}

// I - tau v v^H is orthogonal if |tau|^2 |v|^2 = 2 re(tau).
double share_of_reflectors(Workspace& gpu, const Reflectors& q, const DeviceMatrix& tau, const DeviceMatrix& probes) {
  const Sketch vectors(gpu, times(gpu, Op::adjoint, lower(q.vectors()), probes));
  const HostMatrix factors = gpu.read(tau);
  const auto error = [&](Index i) {
    return std::abs(std::norm(factors(i)) * vectors.squares(i) - 2 * factors.real(i)) * vectors.squares(i);
  };
  return worst_share(tau.rows, error,
                     [allowed = orthogonality_limit(gpu, q.vectors())](Index /*i*/) { return allowed; });
}

}  // namespace

void geqrf(Workspace& gpu, const lapack::Geqrf& call) {
  const DeviceMatrix a = gpu.upload(call.a);
  const DeviceMatrix probes = random_probes(gpu, call.m);
  const DeviceMatrix image = times(gpu, Op::adjoint, {a}, probes);
  const DeviceMatrix tau = gpu.allocate_for(call.tau);
  gpu.run(lapack::geqrf(call.m, call.n, a, tau));

  const Sketch input = moderate_input(gpu, image);
  const Reflectors q(gpu, a, tau);
  const DeviceMatrix reflected = in_precision(gpu, probes, gpu.precision());
  q.apply_adjoint(reflected);
  const Sketch product(gpu, times(gpu, Op::adjoint, upper(a), in_precision(gpu, reflected, probes.precision)));
  gpu.reject_unless_passes(Check::orthogonality, share_of_reflectors(gpu, q, tau, probes));
  check_equal(gpu, Check::residual, product, input, limit(gpu, tau.rows) * input.largest_sum());
  gpu.commit({{a, call.a}, {tau, call.tau}});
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
