// The drivers for the SVD. A matrix that is not square is first reduced to the R of its QR factorisation.
#include "solvers/solvers.h"
#include "solvers/square_svd.h"

namespace gpublas::solvers {
namespace {

// `u` and `vt` have the shapes of the vectors that are wanted. Either may be a part of `a`.
void decompose(Workspace& gpu, const Operand& a, const Operand& s, const Operand& u, const Operand& vt) {
  Svd svd;
  if (a.matrix.rows == a.matrix.cols) {
    svd = square_svd(gpu, gpu.upload(a));
  } else {
    const TallQr qr(gpu, a);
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
