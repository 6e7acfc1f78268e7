// P^T A P = L L^H, or U^H U, for a semidefinite A, with the largest remaining diagonal element next.
//
// Programs act on the pivots and the rank, so these must be the host's. Where rounding could change one of them, the
// call is declined as soon as that shows.
#include <bit>

#include "solvers/solvers.h"
#include "solvers/stored_triangle.h"

namespace gpublas::solvers {
namespace {

using gpu::kernels::DiagonalPivot;

// A row of the Schur complement is a sum of A's rows with some weights w. So on each side its diagonal element
// also has a rounding error of each w(i)^2 A(i, i), which may be far more than its own, as in the Laplacian of a
// weighted graph. Eliminating in these columns too leaves about that error as the sum of squares in each row.
DeviceMatrix terms_of_errors(Workspace& gpu, std::vector<double> diagonal) {
  // With fewer, two large terms could cancel in every column.
  constexpr Index kColumns = 16;
  const DeviceMatrix terms = gpu.allocate(std::ssize(diagonal), kColumns, double_of(gpu.precision()));
  gpu.run({gpu::kernels::RandomProbes{terms.array()}, is_complex(terms.precision)});
  // Up to 1.2 epsilons of those terms were seen with OpenBLAS.
  for (double& each : diagonal) each = std::sqrt(1.5 * epsilon(gpu) * std::abs(each) / kColumns);
  gpu.copy(terms, terms, {.row_factors = gpu.upload(diagonal)});
  return terms;
}

class PivotedCholesky {
 public:
  // `a` is whole, and becomes the Schur complement. A negative tolerance stands for LAPACK's default.
  PivotedCholesky(Workspace& gpu, const DeviceMatrix& a, double tolerance)
      : gpu_(gpu),
        rest_(a),
        factor_(gpu.zeros(a.rows, a.rows, a.precision)),
        order_(ascending(a.rows)),
        places_(order_) {
    const Index n = a.rows;
    const CpuMatrix stored = gpu.read(a.diagonal());
    std::vector<double> diagonal(n), errors(n);
    for (Index i = 0; i < n; ++i) {
      diagonal[i] = stored.real(0, i);
      errors[i] = limit(gpu, n) / 5 * std::abs(diagonal[i]);
    }
    // No rounding precedes the first choice, so equal elements, as in a correlation matrix, leave no doubt.
    const Index first = std::ranges::max_element(diagonal) - diagonal.begin();
    Workspace::require(diagonal[first] > 0 && !std::isnan(tolerance));
    tolerance_ = tolerance < 0 ? static_cast<double>(n) * epsilon(gpu) / 2 * diagonal[first] : tolerance;
    diagonal_ = gpu.upload(diagonal);
    errors_ = gpu.upload(errors);
    terms_ = terms_of_errors(gpu, diagonal);
    gpu::kernels::Peak choice{};
    choice.offer(1, first);
    std::vector<double> pivots((n + 1) * kWords);
    pivots.front() = std::bit_cast<double>(choice);
    pivots_ = gpu.upload(pivots);

    for (Index done = 0; rank_ == done && done < n;) {
      const Range panel{done, std::min(done + gpu.tile_edge() / 2, n)};
      eliminate(panel);
      accept_pivots(panel);
      done = panel.end;
    }
  }

  [[nodiscard]] Index rank() const { return rank_; }
  // A's row for each of the factor's.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }

  // L in the first columns and L^H in the first rows, with the Schur complement after them. `image` is A probes.
  [[nodiscard]] DeviceMatrix checked_result(const DeviceMatrix& probes, const DeviceMatrix& image, double size) const {
    const Index n = rest_.rows;
    const Range beyond{rank_, n};
    const DeviceMatrix order = gpu_.upload(order_), result = gpu_.allocate(n, n), l = result.columns({0, rank_});
    const DeviceMatrix complement = result.block({beyond, beyond}), its_order = order.rows_in(beyond);
    gpu_.copy(factor_, l, {.row_order = order});
    gpu_.copy(rest_, complement, {.row_order = its_order, .col_order = its_order});
    mirror(gpu_, Op::adjoint, lower(result));

    const DeviceMatrix in_order = gpu_.copy_of(probes, {.row_order = order});
    const DeviceMatrix product = times(gpu_, Op::none, lower(l), times(gpu_, Op::adjoint, lower(l), in_order));
    if (rank_ < n) add_sketch(gpu_, Op::none, {complement}, in_order.rows_in(beyond), product.rows_in(beyond), true);
    check_equal(gpu_, Check::residual, gpu_.read(product), gpu_.read(gpu_.copy_of(image, {.row_order = order})),
                limit(gpu_, n) * size);
    return result;
  }

 private:
  static constexpr Index kWords = sizeof(DiagonalPivot) / sizeof(double);

  void eliminate(Range panel) const {
    for (Index step = panel.begin; step < panel.end; ++step) {
      // LAPACK takes the first pivot whatever the tolerance.
      gpu_.run({gpu::kernels::TakeDiagonalPivot{rest_.array(), factor_.columns({panel.begin, step + 1}).array(),
                                                diagonal_.doubles(), errors_.doubles(), terms_.array(),
                                                &pivots_.at<DiagonalPivot>(step, 0), step == 0 ? 0 : tolerance_},
                is_complex(rest_.precision)});
    }
    const DeviceMatrix columns = factor_.columns(panel);
    multiply(gpu_, {.alpha = -1, .beta = 1, .op_b = Op::adjoint, .a = columns, .b = columns, .c = rest_});
  }

  // Up to the first that is within the tolerance. They are interchanged as in LAPACK, which also orders the rest.
  void accept_pivots(Range panel) {
    const CpuMatrix words = gpu_.read(pivots_.rows_in({panel.begin * kWords, panel.end * kWords}));
    for (Index at = 0; at < words.rows(); at += kWords, ++rank_) {
      const auto pivot = std::bit_cast<DiagonalPivot>(
          std::array{words.real(at), words.real(at + 1), words.real(at + 2), words.real(at + 3)});
      const auto rival = std::bit_cast<double>(pivot.rival);
      if (!pivot.choice.has_row()) return Workspace::require(rank_ > 0 && rival <= tolerance_);
      const Index row = pivot.choice.row();
      gpu_.reject_unless_passes(Check::order, row < rest_.rows && places_[row] >= rank_ ? 0 : HUGE_VAL);
      if (rank_ > 0 && pivot.value <= tolerance_)
        return Workspace::require(std::max(pivot.value + pivot.error, rival) <= tolerance_);
      Workspace::require(rank_ == 0 || pivot.value - pivot.error > std::max(rival, tolerance_));
      const int displaced = order_[rank_];
      std::swap(order_[rank_], order_[places_[row]]);
      std::swap(places_[displaced], places_[row]);
    }
  }

  Workspace& gpu_;
  DeviceMatrix rest_, factor_;  // with A's order of rows
  std::vector<int> order_, places_;
  DeviceMatrix diagonal_, errors_, terms_, pivots_;
  double tolerance_ = 0;
  Index rank_ = 0;
};

}  // namespace

void pstrf(Workspace& gpu, const lapack::Pstrf& call) {
  const DeviceMatrix a = StoredTriangle(call, call.a).upload_hermitian(gpu);
  const DeviceMatrix probes = random_probes(gpu, call.n), image = times(gpu, Op::adjoint, {a}, probes);
  const Sketch input(gpu, image);
  Workspace::require(input.is_moderate(gpu.callers_precision()));
  const PivotedCholesky factors(gpu, a, call.tol);
  const DeviceMatrix result = factors.checked_result(probes, image, input.largest_sum());

  std::vector<int> pivots = factors.order();
  for (int& each : pivots) ++each;
  gpu.commit({{result, call.a},
              {gpu.upload(pivots), call.piv},
              {gpu.upload(std::array{static_cast<int>(factors.rank())}), call.rank}},
             factors.rank() < call.n ? 1 : 0);
}

}  // namespace gpublas::solvers
