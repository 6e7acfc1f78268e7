#include "solvers/eigenpairs.h"

#include <optional>

#include "core/solver_arguments.h"

namespace gpublas::solvers {
namespace {

struct Scaled : Sketched {
  double factor;  // by which the caller's matrix was multiplied

  [[nodiscard]] char uplo() const { return a.band.highest == 0 ? 'U' : 'L'; }
};

// Scales a very large or small matrix by a power of two, which is exact. Declines one that is not finite, on which
// cuSOLVER's iteration might never end.
Scaled scaled(Workspace& gpu, const Sketched& input, bool drops_negligible = false) {
  const DeviceMatrix& a = input.a.matrix;
  const double size = input.sketch.largest_sum();
  if (is_moderate(size, gpu.precision()) && !drops_negligible) return {input, 1};

  const double factor = std::isnormal(size) ? std::ldexp(1.0, -std::ilogb(size)) : 0;
  // No eigenvalue is larger than the size, so none can overflow as it is scaled back.
  Workspace::require(std::isnormal(factor) && (is_double(gpu.callers_precision()) || size < 0x1p127));
  const double negligible = drops_negligible ? size * epsilon(gpu) / static_cast<double>(a.rows * a.rows) : 0;
  gpu.copy(a, a, {.band = input.a.band, .factor = factor, .negligible = negligible});
  return {{gpu, a, input.a.band}, factor};
}

double largest_magnitude(const CpuMatrix& values) {
  return std::max(std::abs(values.real(0)), std::abs(values.real(values.rows() - 1)));
}

// cuSOLVER can leave values that repeat out of order. Vectors, if there are any, move with them.
CpuMatrix read_in_order(Workspace& gpu, DeviceMatrix& w, DeviceMatrix* vectors) {
  const CpuMatrix values = gpu.read(w);
  gpu.require_success();
  std::vector<int> order = ascending(w.rows);
  const auto value = [&](Index i) { return values.real(i); };
  const bool are_finite = std::ranges::all_of(order, [&](int i) { return std::isfinite(value(i)); });
  gpu.reject_unless_passes(Check::finiteness, are_finite ? 0 : NAN);
  if (std::ranges::is_sorted(order, {}, value)) return values;

  std::ranges::sort(order, {}, [&](int i) { return std::pair(value(i), i); });
  const DeviceMatrix positions = gpu.upload(order);
  w = gpu.copy_of(w, {.row_order = positions});
  if (vectors != nullptr) *vectors = gpu.copy_of(*vectors, {.col_order = positions});
  return gpu.read(w);
}

void scale_back(Workspace& gpu, const DeviceMatrix& w, const Scaled& input) {
  if (input.factor != 1) gpu.copy(w, w, {.factor = 1 / input.factor});
}

// Without vectors there is no residual. Instead the values must sum to the trace, and their squares to the squared
// Frobenius norm. The allowance includes a rounding error of each value, since those may all have one sign.
double share_of_invariants(const Workspace& gpu, const CpuMatrix& values, const CpuMatrix& diagonal,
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

// Nothing if the values are in doubt.
std::optional<Eigenpairs> solve_for_values(Workspace& gpu, const Scaled& input) {
  const DeviceMatrix& a = input.a.matrix;
  const CpuMatrix diagonal = gpu.read(a.diagonal());
  DeviceMatrix w = gpu.allocate(a.rows, 1, real_of(gpu.precision()));
  gpu.run(lapack::syevd('N', input.uplo(), w.rows, a, w));

  const CpuMatrix values = read_in_order(gpu, w, nullptr);
  if (!gpu.passes(Check::invariants, share_of_invariants(gpu, values, diagonal, input.sketch))) return std::nullopt;
  scale_back(gpu, w, input);
  return Eigenpairs{w, a};
}

Eigenpairs solve_with_vectors(Workspace& gpu, const Scaled& input) {
  DeviceMatrix z = input.a.matrix, w = gpu.allocate(z.rows, 1, real_of(gpu.precision()));
  gpu.run(lapack::syevd('V', input.uplo(), z.rows, z, w));

  const CpuMatrix values = read_in_order(gpu, w, &z);
  check_orthogonal(gpu, z, input.probes);
  const auto value = [&](Index i) { return values.real(i); };
  check_pairs(gpu, z, z, value, input.probes, input.image, largest_magnitude(values));
  scale_back(gpu, w, input);
  return {w, z};
}

}  // namespace

Sketched::Sketched(Workspace& gpu, const DeviceMatrix& matrix, Band triangle)
    : a{matrix, triangle},
      probes(random_probes(gpu, matrix.rows)),
      image(hermitian_times(gpu, matrix, triangle, probes)),
      sketch(gpu, image) {}

Eigenpairs find_eigenpairs(Workspace& gpu, char uplo, bool wants_vectors, const std::function<DeviceMatrix()>& load) {
  return find_eigenpairs(gpu, {gpu, load(), lapack::triangle(uplo)}, wants_vectors, load);
}

Eigenpairs find_eigenpairs(Workspace& gpu, const Sketched& first, bool wants_vectors,
                           const std::function<DeviceMatrix()>& load) {
  const auto again = [&] { return Sketched(gpu, load(), first.a.band); };
  if (!wants_vectors) {
    if (const std::optional<Eigenpairs> found = solve_for_values(gpu, scaled(gpu, first))) return *found;
  }
  try {
    return solve_with_vectors(gpu, scaled(gpu, wants_vectors ? first : again()));
  } catch (const Rejected&) {
    if (!is_double(gpu.precision())) throw;
    // cuSOLVER goes wrong on elements whose squares underflow. Dropping them changes less than a rounding error does.
    return solve_with_vectors(gpu, scaled(gpu, again(), true));
  }
}

}  // namespace gpublas::solvers
