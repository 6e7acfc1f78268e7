// The drivers for the SVD. A matrix that is not square is first reduced to the R of its QR factorisation.
#include "solvers/solvers.h"
#include "solvers/square_svd.h"

namespace gpublas::solvers {
namespace {

bool has_single_elements(Workspace& gpu, Op op, const DeviceMatrix& a) {
  const Sketch lines(gpu, times(gpu, op, {a}, random_probes(gpu, transposes(op) ? a.rows : a.cols)));
  for (Index line = 0; line < lines.rows(); ++line) {
    if (lines.sum(line) * lines.sum(line) != lines.squares(line)) return false;
  }
  return lines.largest_sum() > 0 && is_moderate(lines.largest_sum(), Precision::d);
}

// LAPACK's values of a diagonal matrix are exact, in any order of its rows, and programs count on that.
void decline_diagonal(Workspace& gpu, const DeviceMatrix& a) {
  Workspace::require(a.rows * a.cols == 1 || !has_single_elements(gpu, Op::adjoint, a) ||
                     !has_single_elements(gpu, Op::none, a));
}

// `u` and `vt` have the shapes of the vectors that are wanted. Either may be a part of `a`.
void decompose(Workspace& gpu, const Operand& a, const Operand& s, const Operand& u, const Operand& vt) {
  const DeviceMatrix matrix = gpu.upload(a);
  decline_diagonal(gpu, matrix);
  Svd svd;
  if (matrix.rows == matrix.cols) {
    svd = square_svd(gpu, matrix);
  } else {
    const TallQr qr(gpu, matrix);
    svd = square_svd(gpu, qr.copy_of_r(gpu));
    if ((qr.is_adjoint ? vt : u).is_written())
      svd.u = qr.lengthen(gpu, svd.u, qr.is_adjoint ? vt.matrix.rows : u.matrix.cols);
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
