// With A = Q H and H = V diag(s) V^H, U is Q V. Nearly all of that is large products.
#include "solvers/square_svd.h"

#include "core/solver_arguments.h"
#include "solvers/checks.h"
#include "solvers/eigenpairs.h"
#include "solvers/polar.h"
#include "solvers/products.h"
#include "solvers/reflectors.h"

namespace gpublas::solvers {
namespace {

// Of -H, so that the largest singular value comes first.
Eigenpairs eigenpairs_of_negated(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& q, const DeviceMatrix& h) {
  return find_eigenpairs(gpu, 'L', true, [&] {
    multiply(gpu, {.alpha = -1, .op_a = Op::adjoint, .a = q, .b = a, .c = h});
    gpu.copy(h, h, {.band = {.lowest = 1}, .factor = 0.5, .kept = 0.5, .op = Op::adjoint});
    return h;
  });
}

// Where values are rounding errors, Q V lacks columns. But A V = U R completes them, and R is diagonal but for rounding
// errors. Its diagonal also has less noise than H's eigenvalues, so that a rank is as plain to see as on the host.
Svd complete_by_qr(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& v, double largest,
                   const DeviceMatrix& product, const DeviceMatrix& spare) {
  const Index n = a.rows;
  const bool complex = is_complex(a.precision);
  multiply(gpu, {.a = a, .b = v, .c = product});
  const Sketch columns(gpu, times(gpu, Op::adjoint, {product}, random_probes(gpu, n)));
  // cuSOLVER's QR goes wrong where what is left of the columns dwindles. Noise far below a rounding error stops that.
  gpu.run({gpu::kernels::RandomProbes{spare.array()}, complex});
  gpu.copy(spare, product, {.factor = largest * epsilon(gpu) / 64 / static_cast<double>(n), .kept = 1});
  const DeviceMatrix tau = gpu.allocate(n, 1);
  gpu.run(lapack::geqrf(n, n, product, tau));
  const HostMatrix diagonal = gpu.read(product.diagonal());
  set_to_identity(gpu, spare);
  Reflectors(gpu, product, tau).apply_to_triangle(spare);

  const auto value = [&](Index i) { return std::min(std::abs(diagonal.real(0, i)), columns.length(i, n)); };
  std::vector<int> order = ascending(n);
  const bool are_finite = std::ranges::all_of(order, [&](int i) { return std::isfinite(value(i)); });
  gpu.reject_unless_passes(Check::finiteness, are_finite ? 0 : NAN);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(-value(i), i); });
  Svd result{product, spare, {}};
  std::vector<double> signs;
  for (const int i : order) {
    result.s.push_back(value(i));
    signs.push_back(diagonal.real(0, i) < 0 ? -1 : 1);
  }
  const DeviceMatrix positions = gpu.upload(order);
  gpu.copy(spare, result.u, {.col_order = positions, .col_factors = gpu.upload(signs)});
  gpu.copy(v, result.v, {.col_order = positions});
  return result;
}

}  // namespace

Svd square_svd(Workspace& gpu, const DeviceMatrix& a) {
  const Index n = a.rows;
  const DeviceMatrix probes = random_probes(gpu, n);
  const double factor = normalise(gpu, a, probes);
  const DeviceMatrix h = gpu.allocate(n, n), u = gpu.allocate(n, n);
  const DeviceMatrix q = polar_factor(gpu, a, h, u);
  const auto [negated, v] = eigenpairs_of_negated(gpu, a, q, h);

  const HostMatrix values = gpu.read(negated);
  Svd svd{u, v, std::vector<double>(n)};
  for (Index i = 0; i < n; ++i) svd.s[i] = -values.real(i);
  if (svd.s.back() > limit(gpu, n) * svd.s.front()) {
    multiply(gpu, {.a = q, .b = v, .c = u});
  } else {
    svd = complete_by_qr(gpu, a, v, svd.s.front(), u, q);
  }

  check_orthogonal(gpu, svd.u, probes);
  const auto value = [&](Index i) { return svd.s[i]; };
  check_pairs(gpu, svd.u, svd.v, value, probes, times(gpu, Op::adjoint, {a}, probes), svd.s.front());
  for (double& each : svd.s) each /= factor;
  Workspace::require(std::isfinite(svd.s.front()));
  return svd;
}

}  // namespace gpublas::solvers
