#include "solvers/limited_pivoting.h"

#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// How many columns were kept before each, and after the last, until no row is left. R's columns have the lengths and
// angles of A's, so they come to the same decisions, with far less work.
std::vector<int> count_kept(Workspace& gpu, const Factor& r, double tol) {
  const Index rows = r.matrix.rows, cols = r.matrix.cols;
  const CpuMatrix diagonal = gpu.read(r.matrix.diagonal());
  Index next = 0;
  while (next < rows && std::abs(diagonal(0, next)) > tol) ++next;
  if (next == rows) return ascending(rows + 1);

  // From here on the diagonal misleads: a reflector that is made of rounding errors may take up a later column.
  const DeviceMatrix transposed = gpu.copy_of(r.matrix, {.band = {.lowest = 0}, .op = Op::transpose});
  const DeviceMatrix kept = gpu.upload(ascending(cols + 1));
  // Only a wide matrix can run out of rows.
  while (next < cols && gpu.read_integers(kept.rows_in({next, next + 1})).front() < rows) {
    for (const Index end = std::min(next + std::max(rows, gpu.tile_edge()), cols); next < end; ++next)
      gpu.run({gpu::kernels::ReflectUnlessNegligible{transposed.array(), kept.integers(), next, tol * tol}});
  }
  return gpu.read_integers(kept.rows_in({0, next + 1}));
}

// The host's relative error in reflecting a column. Indicator columns make sums of equal terms, whose errors do not
// cancel: with OpenBLAS, up to n / 270 rounding errors were seen in a column, and four times that in its square.
double error_of_host(const Workspace& gpu, Index rows, Index cols) {
  return epsilon(gpu) * (std::sqrt(static_cast<double>(rows + cols)) + static_cast<double>(rows) / 256);
}

// For each column, the length of the terms in which the first steps[column] columns express it. What remains of it
// has their rounding errors too.
std::vector<double> lengths_of_terms(Workspace& gpu, const DeviceMatrix& r, const std::vector<int>& steps) {
  const DeviceMatrix terms = gpu.zeros(r.rows, r.cols, r.precision);
  gpu.copy(r, terms, {.band = {.highest = -1}});
  for (Index col = r.rows; col < r.cols; ++col) {
    if (steps[col] < r.rows) gpu.fill(terms.block({{steps[col], r.rows}, {col, col + 1}}), 0);
  }
  divide(gpu, Side::left, Op::none, upper(r.corner(r.rows, r.rows)), terms);
  return Lines(gpu, Op::adjoint, {terms}).lengths();
}

// The host does not measure a column at each step. It subtracts from the square of its length, which thus keeps the
// error that it had at first, and measures again only when one step leaves under a millionth. This is the square when
// that surely last happened. `squares` are the true ones, step by step.
double last_measured(std::span<const double> squares, double relative_error) {
  constexpr double kSharpFall = 1e-6;
  double measured = squares.front();
  for (std::size_t step = 1; step < squares.size(); ++step) {
    const double error = relative_error * measured;
    if (squares[step] + error < kSharpFall * (squares[step - 1] - error)) measured = squares[step];
  }
  return measured;
}

}  // namespace

void part_equal_columns(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& factors) {
  gpu.copy({}, a.diagonal(), {.factor = epsilon(gpu), .kept = 1, .col_factors = factors});
}

LimitedPivots find_limited_pivots(Workspace& gpu, const DeviceMatrix& a, double tol) {
  const Index most = std::min(a.rows, a.cols);
  part_equal_columns(gpu, a);
  gpu.run(lapack::geqrf(a.rows, a.cols, a, gpu.allocate(most, 1)));
  const std::vector<int> kept = count_kept(gpu, upper(a), tol);

  LimitedPivots pivots;
  pivots.rank = kept.back();
  std::vector<int> aliased;
  for (const int col : ascending(a.cols)) {
    const bool is_aliased = col + 1 < std::ssize(kept) && kept[col] < a.rows && kept[col + 1] == kept[col];
    (is_aliased ? aliased : pivots.order).push_back(col);
    if (is_aliased) pivots.kept_before.push_back(kept[col]);
  }
  pivots.order.insert(pivots.order.end(), aliased.begin(), aliased.end());
  Workspace::require(pivots.rank > 0 && pivots.rank <= most);
  return pivots;
}

void confirm_pivots(Workspace& gpu, const DeviceMatrix& factors, const LimitedPivots& pivots, double tol) {
  const Index cols = factors.cols, rank = pivots.rank, first_aliased = cols - std::ssize(pivots.kept_before);
  // After how many steps each column is judged.
  std::vector<int> steps = ascending(cols);
  std::fill(steps.begin() + rank, steps.end(), rank);
  std::ranges::copy(pivots.kept_before, steps.begin() + first_aliased);
  const std::vector<double> terms = lengths_of_terms(gpu, factors.rows_in({0, rank}), steps);
  const CpuMatrix r = gpu.read(upper(factors).matrix);
  const double error = error_of_host(gpu, factors.rows, r.rows()), error_of_square = 4 * error;

  std::vector<double> squares;
  for (Index col = 0; col < cols; ++col) {
    if (col >= rank && col < first_aliased) continue;
    squares.assign(std::min(col + 1, r.rows()) + 1, 0);
    for (Index row = std::ssize(squares) - 2; row >= 0; --row)
      squares[row] = squares[row + 1] + r.real(row, col) * r.real(row, col);
    const double length = std::sqrt(squares.front()), remaining = squares[steps[col]];
    const double drift = error_of_square * last_measured(std::span(squares).first(steps[col] + 1), error_of_square);
    const double doubt = error * std::hypot(length, terms[col]);
    // To the host a column of zeros has length 1.
    const double threshold = tol * (length > 0 ? length : 1);
    Workspace::require(col < rank ? std::sqrt(std::max(remaining - drift, 0.0)) - doubt > threshold
                                  : std::sqrt(remaining + drift) + doubt < threshold);
  }
}

}  // namespace gpublas::solvers
