// With A = Q H and H = V diag(s) V^H, U is Q V. Nearly all of that is large products. cuSOLVER's gesvd is slower, and
// its gesvdp is inaccurate for a matrix that lacks rank.
#include "solvers/square_svd.h"

#include "core/solver_arguments.h"
#include "solvers/polar.h"
#include "solvers/products.h"
#include "solvers/refinement.h"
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

// The polar iteration keeps the errors in each column as small as the column. So each element of H is taken from the
// shorter of its two columns, and H is graded by the roots of their lengths.
Eigenpairs graded_eigenpairs_of_negated(Workspace& gpu, const DeviceMatrix& a, double span, const DeviceMatrix& q,
                                        const DeviceMatrix& h) {
  const auto load = [&] {
    multiply(gpu, {.alpha = -1, .op_a = Op::adjoint, .a = q, .b = a, .c = h});
    mirror(gpu, Op::adjoint, upper(h));
    return h;
  };
  const Index n = a.rows;
  const DeviceMatrix probes = random_probes(gpu, n);
  const Sketch of_a(gpu, times(gpu, Op::adjoint, {a}, probes));
  const Sketch of_factors(gpu, times(gpu, Op::adjoint, {load()}, times(gpu, Op::adjoint, {q}, probes)));
  std::vector<double> scales(n);
  double length = Lines(of_a, n).longest() / span;
  for (Index col = n - 1; col >= 0; --col) {
    length = std::max(length, of_a.length(col, n));
    scales[col] = std::sqrt(length);
  }
  const auto error = [&](Index col) { return distance(of_a, of_factors, col, -1); };
  const auto allowed = [&](Index col) { return limit(gpu, n) * scales[col] * scales[col]; };
  gpu.reject_unless_passes(Check::residual, worst_share(n, error, allowed));

  const Refinement refinement(gpu, lower(h), scales);
  return refinement.improve(find_eigenpairs(gpu, {gpu, h, lower(h).band}, true, load).z);
}

// A step of Newton and Schulz: Q = Q + Q (I - Q^H Q) / 2. Reflectors of columns with many equal elements need it.
void orthogonalise(Workspace& gpu, const DeviceMatrix& q, const DeviceMatrix& spare) {
  set_to_identity(gpu, spare);
  multiply(gpu, {.alpha = -0.5, .beta = 0.5, .op_a = Op::adjoint, .a = q, .b = q, .c = spare});
  const DeviceMatrix correction = gpu.temporary(q.rows, q.cols, q.precision);
  multiply(gpu, {.a = q, .b = spare, .c = correction});
  gpu.copy(correction, q, {.kept = 1});
}

// For singular values at the level of rounding errors, the columns of Q V are not orthonormal. The QR factorisation A V
// = U R gives a complete U, and an R that is diagonal up to rounding. That diagonal is also less noisy than H's
// eigenvalues, so the rank shows as clearly as on the host.
Svd complete_by_qr(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& v, double least_scale,
                   const DeviceMatrix& product, const DeviceMatrix& spare) {
  const Index n = a.rows;
  const bool complex = is_complex(a.precision);
  multiply(gpu, {.a = a, .b = v, .c = product});
  const Sketch columns(gpu, times(gpu, Op::adjoint, {product}, random_probes(gpu, n)));
  // cuSOLVER's QR gives wrong results once the remaining columns shrink towards underflow. Adding noise far below a
  // rounding error prevents that.
  gpu.run({gpu::kernels::RandomProbes{spare.array()}, complex});
  gpu.copy(spare, product, {.factor = least_scale * epsilon(gpu) / 64 / static_cast<double>(n), .kept = 1});
  const DeviceMatrix tau = gpu.allocate(n, 1);
  gpu.run(lapack::geqrf(n, n, product, tau));
  const CpuMatrix diagonal = gpu.read(product.diagonal());
  set_to_identity(gpu, spare);
  Reflectors(gpu, product, tau).apply_to_triangle(spare);
  orthogonalise(gpu, spare, product);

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

Svd square_svd(Workspace& gpu, const DeviceMatrix& a, const Grading& grading) {
  const Index n = a.rows;
  const DeviceMatrix probes = random_probes(gpu, n);
  const double factor = normalise(gpu, a, probes);
  const DeviceMatrix h = gpu.allocate(n, n), u = gpu.allocate(n, n);
  const DeviceMatrix q = polar_factor(gpu, a, grading.span, h, u);
  const auto [negated, v] = grading.span == 1 ? eigenpairs_of_negated(gpu, a, q, h)
                                              : graded_eigenpairs_of_negated(gpu, a, grading.span, q, h);

  const CpuMatrix values = gpu.read(negated);
  Svd svd{u, v, std::vector<double>(n)};
  for (Index i = 0; i < n; ++i) svd.s[i] = -values.real(i);
  const double least_scale = svd.s.front() / grading.span;
  if (svd.s.back() > limit(gpu, n) * least_scale) {
    multiply(gpu, {.a = q, .b = v, .c = u});
  } else {
    svd = complete_by_qr(gpu, a, v, least_scale, u, q);
  }
  // The host finds these zeros exactly, and programs divide by them.
  std::fill(svd.s.begin() + grading.most_rank, svd.s.end(), 0);

  check_orthogonal(gpu, svd.u, probes);
  const auto value = [&](Index i) { return svd.s[i]; };
  check_pairs(gpu, svd.u, svd.v, value, probes, times(gpu, Op::adjoint, {a}, probes), svd.s.front());
  for (double& each : svd.s) each /= factor;
  Workspace::require(std::isfinite(svd.s.front()));
  return svd;
}

}  // namespace gpublas::solvers
