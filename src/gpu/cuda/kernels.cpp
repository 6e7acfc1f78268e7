#include "gpu/cuda/kernels.h"

#include <utility>

namespace gpublas::gpu::cuda {
namespace {

// cuBLAS cannot conjugate a matrix without transposing it. But a vector is a matrix of one row, and in the Level 3
// form of the call the matrix is transposed.
Call as_level3(Call call) {
  if (call.routine == Routine::ger) {
    call.routine = Routine::gemm;
    call.op_a = Op::adjoint;
  } else if (call.routine == Routine::gemv) {
    call.routine = Routine::gemm;
    std::swap(call.a, call.b);
    call.op_a = Op::none;
    call.op_b = Op::adjoint;
  } else {
    call.routine = call.routine == Routine::symv ? Routine::hemm : Routine::trsm;
    call.side = Side::right;
    call.op_a = Op::adjoint;
  }
  return call;
}

void launch(cublasHandle_t handle, const Call& call, const Repeat& repeat) {
  const Cublas& api = cublas();
  const auto run = [&](const auto& function, auto... arguments) { function(call.precision, handle, arguments...); };
  const Pointer alpha{call.alpha.data()}, beta{call.beta.data()}, a{call.a.data}, b{call.b.data}, c{call.c.data};
  const Index lda = call.a.ld, ldb = call.b.ld, ldc = call.c.ld;
  const Index m = call.c.rows, n = call.c.cols, k = call.depth();
  const cublasOperation_t op_a = operation(call.op_a), op_b = operation(call.op_b);
  const cublasFillMode_t uplo = fill_mode(call.uplo);
  const cublasSideMode_t side = call.side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  const cublasDiagType_t diag = call.diag == Diag::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;

  using enum Routine;
  switch (call.routine) {
    case axpy: return run(api.axpy, n, alpha, a, lda, c, ldc);
    case scal: return run(api.scal, n, alpha, c, ldc);
    case rscal: return run(api.rscal, n, alpha, c, ldc);
    case copy: return run(api.copy, n, a, lda, c, ldc);
    case swap: return run(api.swap, n, a, lda, c, ldc);
    case rot: return run(api.rot, n, a, lda, c, ldc, alpha, beta);
    case rotm:
      if (is_double(call.precision)) return api.cublasDrotm_64(handle, n, a, lda, c, ldc, b);
      return api.cublasSrotm_64(handle, n, a, lda, c, ldc, b);
    case dot: return run(api.dot, k, a, lda, b, ldb, c);
    case dotc: return run(api.dotc, k, a, lda, b, ldb, c);
    case nrm2: return run(api.nrm2, k, a, lda, c);
    case asum: return run(api.asum, k, a, lda, c);
    case iamax: return run(api.iamax, k, a, lda, c);
    case iamin: return run(api.iamin, k, a, lda, c);

    case gemv: return run(api.gemv, op_a, call.a.rows, call.a.cols, alpha, a, lda, b, ldb, beta, c, ldc);
    case symv: return run(api.hemv, uplo, n, alpha, a, lda, b, ldb, beta, c, ldc);
    case trsv: return run(api.trsv, uplo, op_a, diag, n, a, lda, c, ldc);
    case ger: return run(api.ger, m, n, alpha, a, lda, b, ldb, c, ldc);
    case gerc: return run(api.gerc, m, n, alpha, a, lda, b, ldb, c, ldc);

    case gemm:
      if (repeat.count == 1) return run(api.gemm, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
      return run(api.gemmStridedBatched, op_a, op_b, m, n, k, alpha, a, lda, repeat.strides[Role::a], b, ldb,
                 repeat.strides[Role::b], beta, c, ldc, repeat.strides[Role::c], repeat.count);
    case symm: return run(api.symm, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
    case hemm: return run(api.hemm, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
    case syrk: return run(api.syrk, uplo, op_a, n, k, alpha, a, lda, beta, c, ldc);
    case herk: return run(api.herk, uplo, op_a, n, k, alpha, a, lda, beta, c, ldc);
    case syr2k: return run(api.syr2k, uplo, op_a, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    case her2k: return run(api.her2k, uplo, op_a, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    case trmm: return run(api.trmm, side, uplo, op_a, diag, m, n, alpha, a, lda, c, ldc, c, ldc);
    case trsm: return run(api.trsm, side, uplo, op_a, diag, m, n, alpha, a, lda, c, ldc);
    default: throw DeviceError("no kernel for this routine");
  }
}

}  // namespace

void launch_kernel(cublasHandle_t handle, const Call& call, const Repeat& repeat) {
  // A result written to the device does not make the call wait.
  cublas().cublasSetPointerMode(handle, call.is_reduction() ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
  launch(handle, call.op_a == Op::conjugate ? as_level3(call) : call, repeat);
}

}  // namespace gpublas::gpu::cuda
