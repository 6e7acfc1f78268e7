// Least squares. With a tall F = Q R, the best solution of F X = B is inverse(R) Q^H B, and the shortest one of
// F^H X = B is Q inverse(R)^H B. If R lacks rank, its SVD gives what stands for its inverse.
#include "solvers/solvers.h"
#include "solvers/sorted_qr.h"

namespace gpublas::solvers {
namespace {

// Solves op(F) X = B, where solve_square(top) does so for op(R). Below a solution that is shorter than B lies its
// residual, in other coordinates.
void solve_through(Workspace& gpu, const TallQr& qr, Op op, const DeviceMatrix& b, auto solve_square) {
  if (op == Op::none) reflect(gpu, Op::adjoint, qr.q, b);
  solve_square(b.rows_in({0, qr.factors.cols}));
  if (op == Op::adjoint) reflect(gpu, Op::none, qr.q, b);
}

// Declines if a singular value is within rounding of the threshold, since the host might find another rank.
Index rank_of(const Workspace& gpu, const std::vector<double>& s, double share_of_largest) {
  const double threshold = share_of_largest * s.front(), doubt = noise(gpu) * s.front();
  Workspace::require(std::ranges::all_of(s, [=](double value) { return std::abs(value - threshold) > doubt; }));
  return std::ranges::count_if(s, [=](double value) { return value > threshold; });
}

// Declines a rank-deficient matrix if the threshold is at the level of rounding errors, which then decide the rank. R's
// diagonal shows that before the costly SVD, since the least singular value is no larger than any diagonal element.
void decline_rank_of_noise(Workspace& gpu, const DeviceMatrix& factors, const Grading& grading,
                           double share_of_largest) {
  if (share_of_largest > noise(gpu)) return;
  const CpuMatrix diagonal = gpu.read(factors.diagonal());
  const double doubt = limit(gpu, factors.cols) * std::max(grading.rows.longest(), grading.cols.longest());
  for (Index i = 0; i < factors.cols; ++i) Workspace::require(std::abs(diagonal(0, i)) > doubt);
}

// b = V inverse(diag(s)) U^H b, with only the first `rank` values; for the adjoint, U and V change places.
void divide_by_part(Workspace& gpu, Op op, const Svd& svd, Index rank, const DeviceMatrix& b) {
  std::vector<double> reciprocals(rank);
  for (Index i = 0; i < rank; ++i) reciprocals[i] = 1 / svd.s[i];
  const DeviceMatrix left = (op == Op::none ? svd.u : svd.v).columns({0, rank});
  const DeviceMatrix right = (op == Op::none ? svd.v : svd.u).columns({0, rank});
  const DeviceMatrix scaled = gpu.copy_of(left, {.col_factors = gpu.upload(reciprocals)});
  const DeviceMatrix coordinates = gpu.allocate(rank, b.cols);
  multiply(gpu, {.op_a = Op::adjoint, .a = scaled, .b = b, .c = coordinates});
  multiply(gpu, {.a = right, .b = coordinates, .c = b});
  check_finite(gpu, {b});
}

void solve_by_svd(Workspace& gpu, const auto& call, double share_of_largest) {
  Workspace::require(share_of_largest < 1);
  const DeviceMatrix a = gpu.upload(call.a);
  const Grading grading(gpu, a);
  const SortedQr sorted(gpu, a, grading);
  const TallQr& qr = sorted.qr;
  decline_rank_of_noise(gpu, qr.factors, grading, share_of_largest);
  const DeviceMatrix b = upload_sides(gpu, call.b, call.m);
  Workspace::require(is_finite(gpu, {b}));
  const Svd svd = sorted.svd_of_r(gpu, grading);
  const Index order = qr.factors.cols, rank = rank_of(gpu, svd.s, share_of_largest);
  const Op op = sorted.is_adjoint ? Op::adjoint : Op::none;
  sorted.sort_sides(gpu, b);
  // R itself is the more accurate where columns differ in scale.
  solve_through(gpu, qr, op, b, [&](const DeviceMatrix& top) {
    rank == order ? solve_triangular(gpu, op, upper(qr.factors), top) : divide_by_part(gpu, op, svd, rank, top);
  });
  sorted.unsort_solutions(gpu, b);

  DeviceMatrix rows;
  if (call.a.is_written()) {
    const DeviceMatrix v =
        sorted.is_adjoint ? sorted.long_vectors(gpu, svd.u, order) : sorted.short_vectors(gpu, svd.v);
    rows = gpu.copy_of(v, {.op = Op::adjoint});
  }
  gpu.commit({{b, call.b},
              {gpu.upload(svd.s), call.s},
              {gpu.upload(std::array{static_cast<int>(rank)}), call.rank},
              {rows, call.a.block({{0, order}, {0, call.n}})}});
}

// gels returns the reflectors, so it cannot sort the rows. If these are graded, a diagonal element of R that is far
// smaller than its column means that rounding errors of the long rows may have swamped the short ones. Declines that.
void decline_short_diagonal(Workspace& gpu, const Factor& r, double span_of_rows) {
  const Index n = r.matrix.cols;
  const Lines columns(gpu, Op::adjoint, r);
  const CpuMatrix diagonal = gpu.read(r.matrix.diagonal());
  const auto element = [&](Index i) { return std::abs(diagonal(0, i)); };
  const auto length = [&](Index i) { return columns.lengths()[i]; };
  decline_graded(std::min(span_of_rows, worst_share(n, length, element)));
  // Like a pivot, an element that is a rounding error of its column may be zero on the host.
  decline_pivots_of_noise(gpu, n, element, length);
}

}  // namespace

DeviceMatrix upload_sides(Workspace& gpu, const Operand& b, Index rows) {
  const DeviceMatrix sides = gpu.allocate_for(b);
  gpu.upload(b.block({{0, rows}, {0, sides.cols}}), sides.rows_in({0, rows}));
  gpu.fill(sides.rows_in({rows, sides.rows}), 0);
  return sides;
}

void gels(Workspace& gpu, const lapack::Gels& call) {
  const DeviceMatrix a = gpu.upload(call.a);
  const double span_of_rows = Lines(gpu, call.m < call.n ? Op::adjoint : Op::none, {a}).span();
  const TallQr qr(gpu, a);
  const DeviceMatrix b = upload_sides(gpu, call.b, call.trans == 'N' ? call.m : call.n);
  decline_short_diagonal(gpu, upper(qr.factors), span_of_rows);
  const Op op = qr.is_adjoint == (call.trans == 'N') ? Op::adjoint : Op::none;
  solve_through(gpu, qr, op, b, [&](const DeviceMatrix& top) { solve_triangular(gpu, op, upper(qr.factors), top); });
  // An LQ factorisation is stored as the adjoint of the adjoint's QR.
  gpu.commit({{qr.is_adjoint ? gpu.copy_of(qr.factors, {.op = Op::adjoint}) : qr.factors, call.a}, {b, call.b}});
}

// The two drivers differ in what stands for "the machine's precision".
void gelsd(Workspace& gpu, const lapack::Gelsd& call) {
  solve_by_svd(gpu, call, call.rcond <= 0 || call.rcond >= 1 ? epsilon(gpu) / 2 : call.rcond);
}

void gelss(Workspace& gpu, const lapack::Gelss& call) {
  solve_by_svd(gpu, call, call.rcond < 0 ? epsilon(gpu) : call.rcond);
}

}  // namespace gpublas::solvers
