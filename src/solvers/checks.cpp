#include "solvers/checks.h"

#include <limits>

namespace gpublas::solvers {
namespace {

using gpu::kernels::kSketchColumns;

// Each dot product is split into this many partial sums, one a thread, so that the GPU is full and each thread still
// has several terms. A multiple of the warp size keeps the loads coalesced.
Index slices_for(Index lines, Index terms) {
  constexpr Index kThreads = 1 << 18, kLeastTerms = 16, kWarp = 32, kMostSlices = 512;
  return std::min({round_up(ceil_div(kThreads, lines), kWarp), ceil_div(terms, kLeastTerms), kMostSlices});
}

DeviceMatrix probes_for(Workspace& gpu, Index rows, Precision precision) {
  const DeviceMatrix probes = gpu.allocate(rows, kProbes, double_of(precision));
  gpu.run({gpu::kernels::RandomProbes{probes.array()}, is_complex(precision)});
  return probes;
}

double largest_of(Index count, auto value) {
  return worst_share(count, value, [](Index /*i*/) { return 1.0; });
}

}  // namespace

DeviceMatrix random_probes(Workspace& gpu, Index rows) { return probes_for(gpu, rows, gpu.precision()); }

void add_sketch(Workspace& gpu, Op op, const Factor& a, const DeviceMatrix& probes, const DeviceMatrix& product,
                bool adds) {
  const Index terms = transposes(op) ? a.matrix.rows : a.matrix.cols;
  const DeviceMatrix slices =
      gpu.temporary(product.rows, slices_for(product.rows, terms) * kSketchColumns, product.precision);
  const gpu::kernels::MultiplySlices kernel{.a = a.matrix.array(),
                                            .probes = probes.array(),
                                            .slices = slices.array(),
                                            .part = {a.band.lowest, a.band.highest},
                                            .diagonal = a.diagonal,
                                            .transposed = transposes(op),
                                            .conjugated = conjugates(op)};
  gpu.run({kernel, is_complex(product.precision)});
  gpu.run({gpu::kernels::AddSlices{slices.array(), product.array(), adds}, is_complex(product.precision)});
}

DeviceMatrix times(Workspace& gpu, Op op, const Factor& a, const DeviceMatrix& probes) {
  const Index lines = transposes(op) ? a.matrix.cols : a.matrix.rows;
  const DeviceMatrix product = gpu.allocate(lines, kSketchColumns, probes.precision);
  add_sketch(gpu, op, a, probes, product, false);
  return product;
}

DeviceMatrix hermitian_times(Workspace& gpu, const DeviceMatrix& a, Band triangle, const DeviceMatrix& probes) {
  const DeviceMatrix product = times(gpu, Op::none, {a, triangle, Diagonal::real}, probes);
  add_sketch(gpu, Op::adjoint, {a, triangle, Diagonal::zero}, probes, product, true);
  return product;
}

DeviceMatrix pivot_terms(Workspace& gpu, const DeviceMatrix& factors) {
  const Index count = std::min(factors.rows, factors.cols);
  const Precision precision = double_of(factors.precision);
  const DeviceMatrix slices = gpu.temporary(count, slices_for(count, count), precision);
  const DeviceMatrix total = gpu.allocate(count, 1, precision);
  gpu.run({gpu::kernels::PivotTerms{factors.array(), slices.array()}, is_complex(precision)});
  gpu.run({gpu::kernels::AddSlices{slices.array(), total.array(), false}, is_complex(precision)});
  return total;
}

bool is_finite(Workspace& gpu, const Factor& a) {
  const DeviceMatrix probes = probes_for(gpu, a.matrix.rows, a.matrix.precision);
  return !std::isnan(Sketch(gpu, times(gpu, Op::adjoint, a, probes)).largest_sum());
}

double Sketch::largest_sum() const {
  return largest_of(rows(), [this](Index line) { return sum(line); });
}

double Sketch::largest_product() const {
  return largest_of(rows(), [this](Index line) { return distance(*this, *this, line, 0); });
}

double Sketch::frobenius_norm() const {
  long double total = 0;
  for (Index line = 0; line < rows(); ++line) total += squares(line);
  return static_cast<double>(std::sqrt(total));
}

bool Sketch::is_moderate(Precision precision) const {
  for (Index line = 0; line < rows(); ++line) {
    if (!solvers::is_moderate(sum(line), precision)) return false;
  }
  return true;
}

Sketch moderate_input(Workspace& gpu, const DeviceMatrix& product) {
  const Sketch input(gpu, product, Made::before_last_step);
  Workspace::require(input.is_moderate(gpu.precision()));
  return input;
}

double normalise(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& probes) {
  const double size = Sketch(gpu, times(gpu, Op::adjoint, {a}, probes)).largest_sum();
  const double factor = std::isnormal(size) ? std::ldexp(1.0, -std::ilogb(size)) : 0;
  Workspace::require(std::isnormal(factor));
  gpu.copy(a, a, {.factor = factor});
  return factor;
}

// The lower bound is about sqrt(smallest normal number) / eps, so that even the square of a rounding error of such a
// number does not underflow.
bool is_moderate(double size, Precision precision) {
  const double least = is_double(precision) ? 0x1p-459 : 0x1p-40;
  return size == 0 || (size > least && size < 1 / least);
}

bool is_normal(const Workspace& gpu, double number) {
  const double least = std::numeric_limits<float>::min();
  return std::isnormal(number) && (is_double(gpu.callers_precision()) || std::abs(number) >= least);
}

double epsilon(const Workspace& gpu) {
  return is_double(gpu.callers_precision()) ? std::numeric_limits<double>::epsilon()
                                            : std::numeric_limits<float>::epsilon();
}

// LAPACK's tests allow 30 sqrt(n) eps in this norm. We allow a third of that, since four probes can underestimate an
// error. The 16 leaves room for the fixed number of roundings that dominates at small orders.
double limit(const Workspace& gpu, Index n) { return 10 * std::sqrt(static_cast<double>(n + 16)) * epsilon(gpu); }

void check_equal(Workspace& gpu, Check check, const CpuMatrix& x, const CpuMatrix& y, double allowed) {
  const auto error = [&](Index line) { return distance(x, y, line); };
  gpu.reject_unless_passes(check, worst_share(x.rows(), error, [=](Index /*line*/) { return allowed; }));
}

void check_orthogonal(Workspace& gpu, const DeviceMatrix& q, const DeviceMatrix& probes) {
  const DeviceMatrix there_and_back = times(gpu, Op::none, {q}, times(gpu, Op::adjoint, {q}, probes));
  check_equal(gpu, Check::orthogonality, gpu.read(there_and_back), gpu.read(probes), limit(gpu, q.rows));
}

void check_pairs(Workspace& gpu, const DeviceMatrix& u, const DeviceMatrix& v,
                 const std::function<double(Index)>& value, const DeviceMatrix& probes, const DeviceMatrix& image,
                 double size) {
  const Sketch of_u(gpu, times(gpu, Op::adjoint, {u}, probes)), of_v(gpu, times(gpu, Op::adjoint, {v}, image));
  const auto residual = [&](Index i) { return distance(of_v, of_u, i, value(i)); };
  const double allowed = limit(gpu, u.rows) * size;
  gpu.reject_unless_passes(Check::residual, worst_share(u.cols, residual, [=](Index /*i*/) { return allowed; }));
}

void check_finite(Workspace& gpu, const Factor& a) {
  gpu.reject_unless_passes(Check::finiteness, is_finite(gpu, a) ? 0 : NAN);
}

SolutionCheck::SolutionCheck(Workspace& gpu, const DeviceMatrix& b, const DeviceMatrix& probes, Made made)
    : gpu_(gpu), made_(made), product_of_b_(times(gpu, Op::adjoint, {b}, probes)) {}

void SolutionCheck::run(const DeviceMatrix& x, const DeviceMatrix& image, double size) const {
  const DeviceMatrix product_of_x = times(gpu_, Op::adjoint, {x}, image);
  const Sketch of_b(gpu_, product_of_b_, made_);
  Workspace::require(std::isfinite(size + of_b.largest_sum()));
  const Sketch of_x(gpu_, product_of_x);
  const double allowed = limit(gpu_, x.rows) * size;
  const auto error = [&](Index col) { return distance(of_x, of_b, col); };
  gpu_.reject_unless_passes(Check::residual,
                            worst_share(x.cols, error, [&](Index col) { return allowed * of_x.length(col, x.rows); }));
}

}  // namespace gpublas::solvers
