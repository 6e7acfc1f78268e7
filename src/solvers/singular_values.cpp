// The drivers for the SVD. A matrix that is not square, or is graded, is first reduced to the R of its QR
// factorisation.
#include "solvers/solvers.h"
#include "solvers/sorted_qr.h"

namespace gpublas::solvers {
namespace {

bool has_single_elements(Workspace& gpu, Op op, const DeviceMatrix& a) {
  const Sketch lines(gpu, times(gpu, op, {a}, random_probes(gpu, transposes(op) ? a.rows : a.cols)));
  for (Index line = 0; line < lines.rows(); ++line) {
    if (lines.sum(line) * lines.sum(line) != lines.squares(line)) return false;
  }
  return lines.largest_sum() > 0 && is_moderate(lines.largest_sum(), Precision::d);
}

// LAPACK's values of a diagonal matrix are exact, in any order of its rows, and programs count on that. Those of a
// bidiagonal one can be right in all their digits, however small.
void decline_bidiagonal(Workspace& gpu, const DeviceMatrix& a, const Grading& grading) {
  if (a.rows * a.cols == 1 || !grading.rows.are_sparse() || !grading.cols.are_sparse()) return;
  Workspace::require(!has_single_elements(gpu, Op::adjoint, a) || !has_single_elements(gpu, Op::none, a));
  for (const Index lowest : {-1, 0})
    Workspace::require(std::min(a.rows, a.cols) == 1 || !is_zero(gpu, {a, {.highest = lowest - 1}}) ||
                       !is_zero(gpu, {a, {.lowest = lowest + 2}}));
}

// `u` and `vt` have the shapes of the vectors that are wanted. Either may be a part of `a`.
void decompose(Workspace& gpu, const Operand& a, const Operand& s, const Operand& u, const Operand& vt) {
  const DeviceMatrix matrix = gpu.upload(a);
  const Grading grading(gpu, matrix);
  decline_bidiagonal(gpu, matrix, grading);
  Svd svd;
  if (matrix.rows == matrix.cols && grading.span == 1) {
    svd = square_svd(gpu, matrix, grading);
  } else {
    const SortedQr qr(gpu, matrix, grading);
    svd = qr.svd_of_r(gpu, grading);
    if ((qr.is_adjoint ? vt : u).is_written())
      svd.u = qr.long_vectors(gpu, svd.u, qr.is_adjoint ? vt.matrix.rows : u.matrix.cols);
    svd.v = qr.short_vectors(gpu, svd.v);
    if (qr.is_adjoint) std::swap(svd.u, svd.v);
  }
  const DeviceMatrix adjoint = vt.is_written() ? gpu.copy_of(svd.v, {.op = Op::adjoint}) : DeviceMatrix();
  gpu.commit({{gpu.upload(svd.s), s}, {svd.u, u}, {adjoint, vt}});
}

}  // namespace

void gesdd(Workspace& gpu, const lapack::Gesdd& call) {
  const bool overwrites = call.jobz == 'O', is_tall = call.m >= call.n;
  decompose(gpu, call.a, call.s, overwrites && is_tall ? call.a : call.u, overwrites && !is_tall ? call.a : call.vt);
}

void gesvd(Workspace& gpu, const lapack::Gesvd& call) {
  const Range vectors{0, std::min(call.m, call.n)};
  decompose(gpu, call.a, call.s, call.jobu == 'O' ? call.a.columns(vectors) : call.u,
            call.jobvt == 'O' ? call.a.block({vectors, {0, call.n}}) : call.vt);
}

}  // namespace gpublas::solvers
