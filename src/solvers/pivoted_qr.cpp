// A P = Q R, with the longest remaining column next, and least squares with it.
//
// LAPACK reads all that remains of A for each column. But A^H A gives the same order, for as long as the lengths are
// well above its rounding errors. So each round finds that many columns, and gives them an ordinary QR factorisation.
#include <bit>

#include "solvers/grading.h"
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// Squares of lengths down to this share of the first are known as well as LAPACK knows them, to eight digits.
constexpr double kLeastSquare = 1e-8;
// Rounds may cover this share in all, and a gap of any size counts as one round.
constexpr double kLeastOfAll = 1e-96;

class ColumnChooser {
 public:
  ColumnChooser(Workspace& gpu, Index n)
      : gpu_(gpu),
        gram_(gpu.allocate(n, n, double_of(gpu.precision()))),
        panel_(gpu.allocate(n, std::min(n, gpu.tile_edge() / 2), gram_.precision)),
        remaining_(gpu.allocate(n, 1, Precision::d)),
        longest_(gpu.allocate(n + 1, 1, Precision::d)) {}

  // The next columns of `a`, which is in double precision, down to this share of the first's square. None if it is
  // zero.
  [[nodiscard]] std::vector<int> choose(const DeviceMatrix& a, double share) const {
    const DeviceMatrix gram = gram_.corner(a.cols, a.cols);
    const bool complex = is_complex(a.precision);
    multiply(gpu_, {.op_a = Op::adjoint, .a = a, .b = a, .c = gram});
    gpu_.fill(longest_, 0);
    gpu_.run({gpu::kernels::MeasureColumns{gram.array(), remaining_.doubles(), longest_.peaks()}, complex});
    const double least = share * gpu_.read(longest_.corner(1, 1)).real(0);
    Workspace::require(std::isfinite(least));

    std::vector<int> chosen;
    const Index most = std::min(a.rows, a.cols);
    for (Index first = 0; first < most; first += panel_.cols) {
      const DeviceMatrix peaks = longest_.rows_in({first, std::min(first + panel_.cols, most)});
      const DeviceMatrix panel = panel_.corner(a.cols, peaks.rows);
      for (Index step = 0; step < peaks.rows; ++step) {
        gpu_.run({gpu::kernels::TakeLongestColumn{gram.array(), panel.columns({0, step + 1}).array(),
                                                  remaining_.doubles(), peaks.peaks() + step},
                  complex});
      }
      multiply(gpu_, {.alpha = -1, .beta = 1, .op_b = Op::adjoint, .a = panel, .b = panel, .c = gram});
      const CpuMatrix squares = gpu_.read(peaks);
      for (Index step = 0; step < peaks.rows; ++step) {
        if (!(squares.real(step) > least)) return chosen;
        chosen.push_back(static_cast<int>(std::bit_cast<gpu::kernels::Peak>(squares.real(step)).row()));
      }
    }
    return chosen;
  }

 private:
  Workspace& gpu_;
  DeviceMatrix gram_, panel_, remaining_, longest_;
};

std::vector<int> marked_in(const Operand& jpvt) {
  std::vector<int> marked = ascending(jpvt.matrix.rows);
  std::erase_if(marked, [marks = integers_of(jpvt)](int col) { return marks[col] == 0; });
  return marked;
}

struct PivotedQr {
  // `rows` are those of the matrix, in any order. The `fixed` columns come first.
  PivotedQr(Workspace& workspace, const DeviceMatrix& matrix, const Lines& rows, const std::vector<int>& fixed)
      : gpu(workspace),
        a(matrix),
        tau(gpu.allocate(std::min(a.rows, a.cols), 1)),
        order(ascending(a.cols)),
        spare_(gpu.allocate(a.rows, a.cols, double_of(a.precision))) {
    const Sketch at_first(gpu, times(gpu, Op::adjoint, {a}, random_probes(gpu, a.rows)));
    Workspace::require(at_first.is_moderate(gpu.precision()));
    const double span_of_rows = rows.span();
    // A column has vanished once it is below the rounding errors of its shortest rows.
    const double vanishing = epsilon(gpu) / 16 / span_of_rows;
    // A round's reflectors act together, and so must not reach from long rows to short ones.
    const double share = span_of_rows > kHarmlessSpan ? 1 / (kHarmlessSpan * kHarmlessSpan) : kLeastSquare;
    if (!fixed.empty()) take(fixed);
    const Index first_free = done_;
    const ColumnChooser chooser(gpu, a.cols);
    for (int round = 0; done_ < tau.rows; ++round) {
      Workspace::require(std::pow(share, round) > kLeastOfAll);
      const Region rest{{done_, a.rows}, {done_, a.cols}};
      if (round > 0) drop_vanished_columns(a.block(rest), at_first, vanishing);
      gpu.copy(a.block(rest), spare_.block(rest));
      const std::vector<int> chosen = chooser.choose(spare_.block(rest), share);
      take(chosen.empty() ? ascending(rest.cols.size()) : chosen);
    }
    check_descent(first_free);
  }

  [[nodiscard]] Reflectors reflectors() const {
    Reflectors q(gpu, a, tau);
    q.cut_at(ends_of_rounds_);
    return q;
  }

  [[nodiscard]] DeviceMatrix pivots() const {
    std::vector<int> from_one = order;
    for (int& each : from_one) ++each;
    return gpu.upload(from_one);
  }

  Workspace& gpu;
  DeviceMatrix a, tau;
  std::vector<int> order;  // A's column for each of R's

 private:
  // These count from the first column that remains.
  void take(std::vector<int> next) {
    const Range rest{done_, a.cols}, taken{done_, std::min(done_ + std::ssize(next), tau.rows)}, rows{done_, a.rows};
    std::vector<bool> is_next(rest.size());
    for (const int col : next) is_next[col] = true;
    std::ranges::copy_if(ascending(rest.size()), std::back_inserter(next), [&](int col) { return !is_next[col]; });
    gpu.reject_unless_passes(Check::order, std::ssize(next) == rest.size() ? 0 : HUGE_VAL);
    std::ranges::transform(next, order.begin() + done_, [&, before = order](int col) { return before[done_ + col]; });
    gpu.copy(a.columns(rest), spare_.columns(rest), {.col_order = gpu.upload(next)});
    gpu.copy(spare_.columns(rest), a.columns(rest));

    const Reflectors q = factorise_qr(gpu, a.block({rows, taken}), tau.rows_in(taken));
    if (taken.end < a.cols) reflect(gpu, Op::adjoint, q, a.block({rows, {taken.end, a.cols}}));
    done_ = taken.end;
    ends_of_rounds_.push_back(done_);
  }

  // Eliminating one of several equal columns leaves equal rounding errors in the others, which would shrink again in
  // every round until they underflow. So a column that has fallen below `share` of its first length becomes zero.
  void drop_vanished_columns(const DeviceMatrix& rest, const Sketch& at_first, double share) const {
    const Sketch now(gpu, times(gpu, Op::adjoint, {rest}, random_probes(gpu, rest.rows)));
    std::vector<double> kept(rest.cols);
    for (Index col = 0; col < rest.cols; ++col)
      kept[col] = now.length(col, rest.rows) > share * at_first.length(order[done_ + col], a.rows) ? 1 : 0;
    gpu.copy(rest, rest, {.col_factors = gpu.upload(kept)});
  }

  void check_descent(Index first) const {
    const CpuMatrix diagonal = gpu.read(a.diagonal());
    const auto size = [&](Index i) { return std::abs(diagonal(0, first + i)); };
    const auto allowed = [&](Index i) { return 100 * kLeastSquare * size(i) + limit(gpu, a.rows) * size(0); };
    const auto rise = [&](Index i) { return std::max(size(i + 1) - size(i), 0.0); };
    gpu.reject_unless_passes(Check::order, worst_share(tau.rows - first - 1, rise, allowed));
  }

  DeviceMatrix spare_;
  Index done_ = 0;
  std::vector<Index> ends_of_rounds_;
};

// LAPACK stops where its estimate of the leading triangle's condition number passes 1 / rcond. That estimate lies
// between the ratio of two diagonal elements and the true number, so a rank that is plain by both is the host's too.
Index plain_rank(Workspace& gpu, const DeviceMatrix& factors, double rcond) {
  const CpuMatrix diagonal = gpu.read(factors.diagonal());
  const Index most = std::min(factors.rows, factors.cols);
  Index rank = 0;
  while (rank < most && std::abs(diagonal(0, rank)) > (rcond - noise(gpu)) * std::abs(diagonal(0, 0))) ++rank;
  Workspace::require(rank > 0);
  const Factor triangle = upper(factors.corner(rank, rank));
  const DeviceMatrix inverse = identity(gpu, rank);
  solve_triangular(gpu, Op::none, triangle, inverse);
  Workspace::require(norm_of(gpu, 'F', triangle) * norm_of(gpu, 'F', {inverse}) * (rcond + noise(gpu)) < 1);
  return rank;
}

// x = the shortest solution for a wide trapezoid, from the right-hand sides at its top. The trapezoid becomes what
// tzrzf makes of it, which is the QR factorisation of its adjoint with the triangle's rows and columns reversed.
void solve_trapezoid(Workspace& gpu, const Factor& trapezoid, const DeviceMatrix& x) {
  const Index rank = trapezoid.matrix.rows;
  std::vector<int> order = ascending(x.rows);
  std::reverse(order.begin(), order.begin() + rank);
  const DeviceMatrix flip = gpu.upload(order);
  const DeviceMatrix tall = gpu.zeros(x.rows, rank, x.precision);
  gpu.copy(trapezoid.matrix, tall, {.op = Op::adjoint, .row_order = flip, .col_order = flip});
  gpu.copy({}, tall.corner(rank, rank), {.band = {.lowest = 1}, .factor = 0});
  const Reflectors z = factorise_qr(gpu, tall, gpu.allocate(rank, 1));
  gpu.copy(tall, trapezoid.matrix, {.band = trapezoid.band, .op = Op::adjoint, .row_order = flip, .col_order = flip});

  const DeviceMatrix flipped = gpu.zeros(x.rows, x.cols, x.precision), top = flipped.rows_in({0, rank});
  gpu.copy(x, top, {.row_order = flip});
  solve_triangular(gpu, Op::adjoint, upper(tall), top);
  reflect(gpu, Op::none, z, flipped);
  gpu.copy(flipped, x, {.row_order = flip});
}

}  // namespace

Pivoted factorise_with_pivots(Workspace& gpu, const DeviceMatrix& a, const Lines& rows) {
  const PivotedQr qr(gpu, a, rows, {});
  return {qr.reflectors(), qr.order};
}

void geqp3(Workspace& gpu, const lapack::Geqp3& call) {
  const DeviceMatrix a = gpu.upload(call.a);
  const Lines rows(gpu, Op::none, {a});
  // The reflectors must be those of the rows as they come, so a short row gets the errors of the long ones below it, on
  // the host too. Where that leaves under half of its digits, chance has too large a part in the result.
  Workspace::require(rows.disorder(std::min(a.rows, a.cols)) * std::sqrt(epsilon(gpu)) < 1);
  const PivotedQr qr(gpu, a, rows, marked_in(call.jpvt));
  gpu.commit({{qr.a, call.a}, {qr.tau, call.tau}, {qr.pivots(), call.jpvt}});
}

void gelsy(Workspace& gpu, const lapack::Gelsy& call) {
  const DeviceMatrix a = gpu.upload(call.a);
  const Lines rows(gpu, Op::none, {a});
  // The caller gets no factors for the reflectors, so these may be of the rows in a better order.
  const std::vector<int> row_order = rows.span() > kHarmlessSpan ? rows.longest_first() : std::vector<int>();
  move_first_rows(gpu, a, row_order);
  const PivotedQr qr(gpu, a, rows, marked_in(call.jpvt));
  const Index rank = plain_rank(gpu, qr.a, call.rcond);
  const DeviceMatrix b = upload_sides(gpu, call.b, call.m), x = b.rows_in({0, call.n});
  move_first_rows(gpu, b, row_order);
  reflect(gpu, Op::adjoint, qr.reflectors(), b.rows_in({0, call.m}));
  const Factor r = upper(qr.a.rows_in({0, rank}));
  rank == call.n ? solve_triangular(gpu, Op::none, r, x) : solve_trapezoid(gpu, r, x);
  move_first_rows(gpu, x, inverse_of(qr.order));
  gpu.commit({{qr.a, call.a},
              {b, call.b},
              {qr.pivots(), call.jpvt},
              {gpu.upload(std::array{static_cast<int>(rank)}), call.rank}});
}

}  // namespace gpublas::solvers
