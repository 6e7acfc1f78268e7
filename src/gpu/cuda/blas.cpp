#include "gpu/cuda/blas.h"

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

// A Call's fields as cuBLAS takes them.
Index as_argument(Index size) { return size; }
Pointer as_argument(const std::byte* array) { return {array}; }
Pointer as_argument(const Scalar& scalar) { return {scalar.data()}; }
cublasFillMode_t as_argument(Uplo uplo) {
  return uplo == Uplo::upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}
cublasSideMode_t as_argument(Side side) { return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }
cublasDiagType_t as_argument(Diag diag) { return diag == Diag::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }
cublasOperation_t as_argument(Op op) {
  if (op == Op::none) return CUBLAS_OP_N;
  return op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

void launch(cublasHandle_t handle, const Call& call, const Repeat& repeat) {
  const Cublas& api = cublas();
  const auto run = [&](const auto& function, const auto&... fields) {
    function(call.precision, handle, as_argument(fields)...);
  };
  if (repeat.count > 1) {
    return run(api.gemm_batch, call.op_a, call.op_b, call.c.rows, call.c.cols, call.depth(), call.alpha, call.a.data,
               call.a.ld, repeat.strides[Role::a], call.b.data, call.b.ld, repeat.strides[Role::b], call.beta,
               call.c.data, call.c.ld, repeat.strides[Role::c], repeat.count);
  }
  switch (call.routine) {
#include "routines/cublas_calls.inc"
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
