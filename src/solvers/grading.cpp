#include "solvers/grading.h"

namespace gpublas::solvers {
namespace {

// Refinement takes more steps as the span grows. Beyond about 1 / eps^2 the GPU would gain little.
constexpr double kWidestSpan = 0x1p106;

double ratio_of_extremes(const std::vector<double>& positive) {
  const auto [least, most] = std::ranges::minmax(positive);
  return most / least;
}

}  // namespace

bool is_graded(const Workspace& gpu, double span) {
  if (span <= kHarmlessSpan) return false;
  Workspace::require(span <= kWidestSpan);
  if (!is_double(gpu.precision())) throw NeedsDouble();
  return true;
}

Lines::Lines(Workspace& gpu, Op op, const Factor& a) {
  const Index terms = transposes(op) ? a.matrix.rows : a.matrix.cols;
  const DeviceMatrix sketch = times(gpu, op, a, random_probes(gpu, terms));
  const CpuMatrix sizes = gpu.read(sketch.columns({gpu::kernels::kSumColumn, gpu::kernels::kSketchColumns}));
  lengths_.reserve(sizes.rows());
  for (Index line = 0; line < sizes.rows(); ++line) add(sizes.real(line, 0), sizes.real(line, 1), terms);
}

Lines::Lines(const Sketch& sketch, Index terms) {
  for (Index line = 0; line < sketch.rows(); ++line) add(sketch.sum(line), sketch.squares(line), terms);
}

void Lines::add(double sum, double squares, Index terms) {
  Workspace::require(std::isfinite(sum));
  lengths_.push_back(length_of(sum, squares, terms));
  // A line with two elements has a 1-norm of at most twice its 2-norm, even with |re| + |im| for a complex magnitude.
  // The 0.01 is for rounding.
  are_sparse_ = are_sparse_ && sum <= 2.01 * lengths_.back();
}

double Lines::span() const {
  const double most = longest();
  double least = most;
  for (const double each : lengths_) least = each > 0 ? std::min(least, each) : least;
  return most > 0 ? most / least : 1;
}

std::vector<int> Lines::longest_first() const {
  std::vector<int> order = ascending(std::ssize(lengths_));
  std::ranges::sort(order, {}, [this](int line) { return std::pair(-lengths_[line], line); });
  return order;
}

double Lines::disorder(Index count) const {
  double worst = 1, later = 0;
  for (Index line = std::ssize(lengths_) - 1; line >= 0; --line) {
    if (line < count && lengths_[line] > 0) worst = std::max(worst, later / lengths_[line]);
    later = std::max(later, lengths_[line]);
  }
  return worst;
}

Grading::Grading(Workspace& gpu, const DeviceMatrix& a)
    : rows(gpu, Op::none, {a}),
      cols(gpu, Op::adjoint, {a}),
      most_rank(std::min(a.rows - rows.count_of_zeros(), a.cols - cols.count_of_zeros())),
      span(span_of(rows, cols)) {
  if (!is_graded(gpu, span)) span = 1;
}

// Ruiz's iteration: each sweep divides rows and columns by the roots of their lengths, which halves the digits of their
// span. Lines that differ in their count of elements never become alike, and then it stalls.
std::vector<double> hermitian_scales(Workspace& gpu, const Factor& a, Lines lines) {
  const Index n = a.matrix.rows;
  std::vector<double> scales(n, 1), reciprocals(n);
  DeviceMatrix scaled;
  const auto whole_span = [&] { return std::pow(ratio_of_extremes(scales) * lines.span(), 2); };
  for (double before = HUGE_VAL; whole_span() > kHarmlessSpan;) {
    const double now = lines.span(), longest = lines.longest();
    if (now <= 1.5 || !(now < std::pow(before, 0.75))) break;
    before = now;
    for (Index i = 0; i < n; ++i) {
      // A line of zeros is scaled like the shortest other line.
      scales[i] *= std::sqrt(std::max(lines.lengths()[i], longest / now));
      reciprocals[i] = 1 / scales[i];
    }
    if (scaled.data == nullptr) scaled = gpu.allocate(n, n);
    const DeviceMatrix factors = gpu.upload(reciprocals);
    gpu.copy(a.matrix, scaled, {.band = a.band, .row_factors = factors, .col_factors = factors});
    lines = Lines(Sketch(gpu, hermitian_times(gpu, scaled, a.band, random_probes(gpu, n))), n);
  }
  if (!is_graded(gpu, whole_span())) return {};
  const double root_of_longest = std::sqrt(lines.longest());
  for (double& each : scales) each *= root_of_longest;
  return scales;
}

}  // namespace gpublas::solvers
