// R's QR factorisation and least squares. A first factorisation finds the order of the columns, and a second one, in
// that order, is the result. It is made in LAPACK's form, and then put into LINPACK's.
#include <limits>

#include "solvers/limited_pivoting.h"
#include "solvers/linpack.h"
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// Runs of neighbouring columns travel together. Rearranging them on the device would need room for the matrix again.
void upload_in_order(Workspace& gpu, const Operand& matrix, const std::vector<int>& order, const DeviceMatrix& place) {
  for (Index first = 0, end = 1; first < place.cols; first = end++) {
    while (end < place.cols && order[end] == order[end - 1] + 1) ++end;
    gpu.upload(matrix.columns({order[first], order[end - 1] + 1}), place.columns({first, end}));
  }
}

std::vector<double> reciprocals_of(std::vector<double> numbers) {
  for (double& each : numbers) each = each != 0 ? 1 / each : 0;
  return numbers;
}

class LinpackQr {
 public:
  LinpackQr(Workspace& gpu, const Operand& matrix, double tol)
      : gpu_(gpu),
        a_(gpu.upload(matrix)),
        tau_(gpu.allocate(std::min(a_.rows, a_.cols), 1)),
        q_(in_growing_blocks(factorise(matrix, tol))) {
    factorise_rest();
    confirm_pivots(gpu, a_, pivots_, tol);
    match_signs();
  }

  struct Fit {
    DeviceMatrix coefficients, residuals, effects;
  };
  [[nodiscard]] Fit fit(const DeviceMatrix& y) const {
    const Range kept{0, pivots_.rank};
    reflect_design(gpu_, Op::adjoint, q_, y);
    const Fit fit{gpu_.zeros(a_.cols, y.cols, y.precision), projection_from(gpu_, q_, y, {kept.end, y.rows}), y};
    gpu_.copy(coefficients_from(gpu_, a_.columns(kept), y), fit.coefficients.rows_in(kept),
              {.row_factors = inverse_scales_});
    check_finite(gpu_, {fit.coefficients});
    gpu_.copy(y.rows_in(kept), y.rows_in(kept), {.row_factors = signs_});
    return fit;
  }

  // In LINPACK's form, after which nothing else can be asked.
  [[nodiscard]] DeviceMatrix factors() const {
    gpu_.copy(a_, a_, {.band = {.highest = 0}, .row_factors = signs_, .col_factors = gpu_.upload(scales_)});
    gpu_.copy(lower(a_).matrix, lower(a_).matrix, {.band = {.lowest = 1}, .col_factors = qraux_});
    return a_;
  }
  [[nodiscard]] DeviceMatrix qraux() const { return qraux_; }
  [[nodiscard]] DeviceMatrix rank() const { return gpu_.upload(std::array{static_cast<int>(pivots_.rank)}); }
  // The caller's labels of the columns, in their new order.
  [[nodiscard]] DeviceMatrix pivots(const Operand& labels) const {
    std::vector<int> moved = pivots_.order;
    const std::vector<int> given = integers_of(labels);
    for (int& each : moved) each = given[each];
    return gpu_.upload(moved);
  }

 private:
  // Finds the order, and factorises the kept columns.
  Reflectors factorise(const Operand& matrix, double tol) {
    const Sketch input(gpu_, times(gpu_, Op::adjoint, {a_}, random_probes(gpu_, a_.rows)));
    Workspace::require(input.is_moderate(a_.precision) && tol >= 0);
    const std::vector<double> lengths = Lines(input, a_.rows).lengths();
    gpu_.copy(a_, a_, {.col_factors = gpu_.upload(reciprocals_of(lengths))});
    pivots_ = find_limited_pivots(gpu_, a_, tol);

    upload_in_order(gpu_, matrix, pivots_.order, a_);
    for (const int col : pivots_.order) scales_.push_back(lengths[col] > 0 ? std::exp2(std::logb(lengths[col])) : 0);
    inverse_scales_ = gpu_.upload(reciprocals_of(scales_));
    // This also turns -0 into 0. LAPACK would take the sign of a reflector from it, and LINPACK does not.
    gpu_.copy(a_, a_, {.negligible = std::numeric_limits<double>::min(), .col_factors = inverse_scales_});
    return factorise_qr(gpu_, a_.columns({0, pivots_.rank}), tau_.rows_in({0, pivots_.rank}));
  }

  // The host goes on to factorise what remains of the aliased columns, though that is mostly rounding errors.
  void factorise_rest() const {
    const Range rest{pivots_.rank, a_.cols};
    if (rest.size() > 0) reflect_design(gpu_, Op::adjoint, q_, a_.columns(rest));
    if (rest.begin == tau_.rows) return;
    const DeviceMatrix remainder = a_.block({{rest.begin, a_.rows}, rest});
    std::vector<double> is_nonzero(scales_.begin() + rest.begin, scales_.end());
    for (double& each : is_nonzero) each = each != 0 ? 1 : 0;
    part_equal_columns(gpu_, remainder, gpu_.upload(is_nonzero));
    factorise_qr(gpu_, remainder, tau_.rows_in({rest.begin, tau_.rows}));
  }

  // LINPACK reflects every column that is not zero, but for the last row. LAPACK need not reflect one that is zero
  // below its diagonal. Such a reflector only negates a row of R.
  void match_signs() {
    const CpuMatrix tau = gpu_.read(tau_), diagonal = gpu_.read(a_.diagonal());
    std::vector<double> qraux(a_.cols), signs(a_.rows, 1);
    for (Index i = 0; i < tau_.rows; ++i) {
      const bool reflects = i + 1 < a_.rows && diagonal.real(0, i) != 0;
      if (reflects != (tau.real(i) != 0)) signs[i] = -1;
      if (reflects) qraux[i] = signs[i] > 0 ? tau.real(i) : 2;
    }
    // There, `qraux` still holds what remains of each column's length.
    if (const Index last = a_.rows - 1; last < a_.cols) {
      const CpuMatrix last_row = gpu_.read(a_.rows_in({last, a_.rows}));
      for (Index col = last; col < a_.cols; ++col) qraux[col] = std::abs(last_row.real(0, col)) * scales_[col];
    }
    qraux_ = gpu_.upload(qraux);
    signs_ = gpu_.upload(signs);
  }

  Workspace& gpu_;
  DeviceMatrix a_, tau_;
  LimitedPivots pivots_;
  // Powers of two. Columns are divided by these, so that each is checked against its own length.
  std::vector<double> scales_;
  DeviceMatrix inverse_scales_;
  Reflectors q_;  // of the kept columns
  DeviceMatrix qraux_;
  DeviceMatrix signs_;  // LINPACK's rows of R, over ours
};

}  // namespace

void qrdc2(Workspace& gpu, const lapack::Qrdc2& call) {
  const LinpackQr qr(gpu, call.a, call.tol);
  gpu.commit(
      {{qr.factors(), call.a}, {qr.qraux(), call.qraux}, {qr.rank(), call.k}, {qr.pivots(call.jpvt), call.jpvt}});
}

void qrls(Workspace& gpu, const lapack::Qrls& call) {
  require_apart(call.y, call.rsd);
  require_apart(call.y, call.qty);
  const LinpackQr qr(gpu, call.a, call.tol);
  const LinpackQr::Fit fit = call.ny > 0 ? qr.fit(gpu.upload_copy(call.y)) : LinpackQr::Fit();
  gpu.commit({{qr.factors(), call.a},
              {qr.qraux(), call.qraux},
              {qr.rank(), call.k},
              {qr.pivots(call.jpvt), call.jpvt},
              {fit.coefficients, call.b},
              {fit.residuals, call.rsd},
              {fit.effects, call.qty}});
}

}  // namespace gpublas::solvers
