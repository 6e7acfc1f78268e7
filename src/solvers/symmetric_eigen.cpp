// A = Z diag(w) Z^H, for a symmetric or Hermitian A.
#include <numeric>

#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

struct Scaled {
  DeviceMatrix a;
  double factor;  // by which the caller's matrix was multiplied
  DeviceMatrix probes, image;
  Sketch sketch;
};

// A power of two changes no digit. An iteration might never end on what is not finite, so that is declined here.
Scaled upload_scaled(Workspace& gpu, const lapack::Syevd& call, bool drops_negligible = false) {
  const DeviceMatrix a = gpu.upload(call.a);
  const DeviceMatrix probes = random_probes(gpu, call.n);
  DeviceMatrix image = hermitian_times(gpu, a, call.a.read, probes);
  const Sketch sketch(gpu, image);
  const double size = sketch.largest_sum();
  if (is_moderate(size, gpu.precision()) && !drops_negligible) return {a, 1, probes, image, sketch};

  const double factor = std::isnormal(size) ? std::ldexp(1.0, -std::ilogb(size)) : 0;
  // No eigenvalue is larger than the size, so none can overflow as it is scaled back.
  Workspace::require(std::isnormal(factor) && (is_double(gpu.callers_precision()) || size < 0x1p127));
  const double negligible = drops_negligible ? size * epsilon(gpu) / static_cast<double>(call.n * call.n) : 0;
  gpu.copy(a, a, {.band = call.a.read, .factor = factor, .negligible = negligible});
  image = hermitian_times(gpu, a, call.a.read, probes);
  return {a, factor, probes, image, Sketch(gpu, image)};
}

double largest_magnitude(const HostMatrix& values) {
  return std::max(std::abs(values.real(0)), std::abs(values.real(values.rows() - 1)));
}

// Values that are only out of order need no other route. Vectors, if there are any, move with them.
HostMatrix read_in_order(Workspace& gpu, DeviceMatrix& w, DeviceMatrix* vectors) {
  const HostMatrix values = gpu.read(w);
  gpu.require_success();
  std::vector<int> order(w.rows);
  std::iota(order.begin(), order.end(), 0);
  const auto value = [&](Index i) { return values.real(i); };
  const bool are_finite = std::ranges::all_of(order, [&](int i) { return std::isfinite(value(i)); });
  gpu.reject_unless_passes(Check::finiteness, are_finite ? 0 : NAN);
  if (gpu.passes(Check::order, std::ranges::is_sorted(order, {}, value) ? 0 : HUGE_VAL)) return values;

  std::ranges::sort(order, {}, [&](int i) { return std::pair(value(i), i); });
  const DeviceMatrix positions = gpu.upload(order);
  const auto rearrange = [&](DeviceMatrix& matrix, const CopyOptions& options) {
    const DeviceMatrix unsorted = std::exchange(matrix, gpu.allocate(matrix.rows, matrix.cols, matrix.precision));
    gpu.copy(unsorted, matrix, options);
  };
  rearrange(w, {.row_order = positions});
  if (vectors != nullptr) rearrange(*vectors, {.col_order = positions});
  return gpu.read(w);
}

void scale_back(Workspace& gpu, const DeviceMatrix& w, const Scaled& input) {
  if (input.factor != 1) gpu.copy(w, w, {.factor = 1 / input.factor});
}

// With no vectors there is no residual. But the values must have the matrix's trace and the sum of its squares, and
// errors hide from both only by cancelling twice. Each value may also be off by a rounding error in the same direction.
double share_of_invariants(const Workspace& gpu, const HostMatrix& values, const HostMatrix& diagonal,
                           const Sketch& input) {
  long double trace_error = 0, squares_error = 0, magnitudes = 0;
  for (Index i = 0; i < values.rows(); ++i) {
    const long double value = values.real(i);
    trace_error += value - diagonal.real(0, i);
    squares_error += value * value - input.squares(i);
    magnitudes += std::abs(value);
  }
  const double size = largest_magnitude(values);
  const double allowed = limit(gpu, values.rows()) * size + 2 * epsilon(gpu) * static_cast<double>(magnitudes);
  const std::array errors{std::abs(trace_error), std::abs(squares_error)};
  return worst_share(
      2, [&](Index i) { return static_cast<double>(errors[i]); },
      [&](Index i) { return allowed * (i == 0 ? 1 : 2 * size); });
}

// False if the values are in doubt.
bool solve_for_values(Workspace& gpu, const lapack::Syevd& call) {
  const Scaled input = upload_scaled(gpu, call);
  const HostMatrix diagonal = gpu.read(input.a.diagonal());
  DeviceMatrix w = gpu.allocate_for(call.w);
  gpu.run(lapack::syevd('N', call.uplo, call.n, input.a, w));

  const HostMatrix values = read_in_order(gpu, w, nullptr);
  if (!gpu.passes(Check::invariants, share_of_invariants(gpu, values, diagonal, input.sketch))) return false;
  scale_back(gpu, w, input);
  gpu.commit({{w, call.w}});
  return true;
}

void solve_with_vectors(Workspace& gpu, const lapack::Syevd& call, const Scaled& input) {
  DeviceMatrix z = input.a, w = gpu.allocate_for(call.w);
  gpu.run(lapack::syevd('V', call.uplo, call.n, z, w));

  const HostMatrix values = read_in_order(gpu, w, &z);
  const DeviceMatrix coordinates = times(gpu, Op::adjoint, {z}, input.probes);
  check_equal(gpu, Check::orthogonality, Sketch(gpu, times(gpu, Op::none, {z}, coordinates)), gpu.read(input.probes),
              limit(gpu, call.n));
  const Sketch of_probes(gpu, coordinates), of_image(gpu, times(gpu, Op::adjoint, {z}, input.image));
  const auto residual = [&](Index i) { return distance(of_image, of_probes, i, values.real(i)); };
  const double allowed = limit(gpu, call.n) * largest_magnitude(values);
  gpu.reject_unless_passes(Check::residual, worst_share(call.n, residual, [=](Index /*i*/) { return allowed; }));

  scale_back(gpu, w, input);
  gpu.commit({{z, call.a}, {w, call.w}});
}

}  // namespace

void syevd(Workspace& gpu, const lapack::Syevd& call) {
  if (call.jobz == 'N' && solve_for_values(gpu, call)) return;
  try {
    solve_with_vectors(gpu, call, upload_scaled(gpu, call));
  } catch (const Rejected&) {
    if (!is_double(gpu.precision())) throw;
    // cuSOLVER goes wrong on elements whose squares underflow. Dropping them changes less than a rounding error does.
    solve_with_vectors(gpu, call, upload_scaled(gpu, call, true));
  }
}

}  // namespace gpublas::solvers
