#include "solvers/sorted_qr.h"

#include "solvers/products.h"

namespace gpublas::solvers {

SortedQr::SortedQr(Workspace& gpu, const DeviceMatrix& a, const Grading& grading)
    : is_adjoint(a.rows < a.cols), qr(factorise(gpu, a, grading)) {}

TallQr SortedQr::factorise(Workspace& gpu, const DeviceMatrix& a, const Grading& grading) {
  if (grading.span == 1) return {gpu, a};
  const Lines &rows = is_adjoint ? grading.cols : grading.rows, &cols = is_adjoint ? grading.rows : grading.cols;
  const Op op = is_adjoint ? Op::adjoint : Op::none;
  row_order_ = rows.longest_first();
  const DeviceMatrix sorted_rows = gpu.upload(row_order_);
  // With graded rows the order of the columns' norms changes as the long rows are eliminated, so pivoting is needed.
  // Otherwise sorting once is enough.
  if (is_graded(gpu, rows.span())) {
    const DeviceMatrix tall = gpu.copy_of(a, {.op = op, .row_order = sorted_rows});
    Pivoted pivoted = factorise_with_pivots(gpu, tall, rows);
    col_order_ = std::move(pivoted.order);
    return {tall, std::move(pivoted.q)};
  }
  col_order_ = cols.longest_first();
  return {gpu, gpu.copy_of(a, {.op = op, .row_order = sorted_rows, .col_order = gpu.upload(col_order_)})};
}

Svd SortedQr::svd_of_r(Workspace& gpu, const Grading& grading) const {
  if (grading.span == 1) return square_svd(gpu, qr.copy_of_r(gpu, Op::none), grading);
  Svd svd = square_svd(gpu, qr.copy_of_r(gpu, Op::adjoint), grading);
  std::swap(svd.u, svd.v);
  return svd;
}

DeviceMatrix SortedQr::long_vectors(Workspace& gpu, const DeviceMatrix& u, Index count) const {
  const DeviceMatrix vectors = qr.lengthen(gpu, u, count);
  move_first_rows(gpu, vectors, inverse_of(row_order_));
  return vectors;
}

DeviceMatrix SortedQr::short_vectors(Workspace& gpu, const DeviceMatrix& v) const {
  move_first_rows(gpu, v, inverse_of(col_order_));
  return v;
}

void SortedQr::sort_sides(Workspace& gpu, const DeviceMatrix& b) const {
  move_first_rows(gpu, b, is_adjoint ? col_order_ : row_order_);
}

void SortedQr::unsort_solutions(Workspace& gpu, const DeviceMatrix& b) const {
  move_first_rows(gpu, b, inverse_of(is_adjoint ? row_order_ : col_order_));
}

}  // namespace gpublas::solvers
