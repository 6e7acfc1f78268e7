#include "gpu/cuda/kernels.h"

namespace gpublas::gpu::cuda {
namespace {

// Becomes whichever pointer type the cuBLAS function of this precision takes.
struct Pointer {
  const void* address;
  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(const_cast<void*>(address));
  }
};

cublasOperation_t operation(Op op) {
  if (op == Op::none) return CUBLAS_OP_N;
  return op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

}  // namespace

void launch_kernel(cublasHandle_t handle, const Call& call) {
  const Cublas& api = cublas();
  // A result written to the device does not make the call wait.
  api.cublasSetPointerMode(handle, call.is_reduction() ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);

  const Pointer alpha{call.alpha.data()};
  const Pointer a{call.a.data};
  const Pointer b{call.b.data};
  const Pointer c{call.c.data};
  const auto gemm = [&](const auto& function) {
    function(handle, operation(call.op_a), operation(call.op_b), call.c.rows, call.c.cols, call.depth(), alpha, a,
             call.a.ld, b, call.b.ld, Pointer{call.beta.data()}, c, call.c.ld);
  };
  switch (call.routine) {
    case Routine::gemm:
      switch (call.precision) {
        case Precision::s: return gemm(api.cublasSgemm_64);
        case Precision::d: return gemm(api.cublasDgemm_64);
        case Precision::c: return gemm(api.cublasCgemm_64);
        case Precision::z: return gemm(api.cublasZgemm_64);
      }
      return;
    case Routine::axpy: return api.cublasSaxpy_64(handle, call.a.cols, alpha, a, call.a.ld, c, call.c.ld);
    case Routine::dot: return api.cublasSdot_64(handle, call.a.cols, a, call.a.ld, b, call.b.ld, c);
    case Routine::nrm2: return api.cublasSnrm2_64(handle, call.a.cols, a, call.a.ld, c);
    case Routine::iamax: return api.cublasIsamax_64(handle, call.a.cols, a, call.a.ld, c);
    default: throw DeviceError("no kernel for this routine");
  }
}

}  // namespace gpublas::gpu::cuda
