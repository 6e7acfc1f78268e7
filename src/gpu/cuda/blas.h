// A Call on device memory, as a cuBLAS call.
#pragma once

#include "core/call.h"
#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

// Becomes whichever pointer type the function of this precision takes.
struct Pointer {
  const void* address;
  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(const_cast<void*>(address));
  }
};

// Only gemm can be repeated. Throws DeviceError for a routine that cuBLAS lacks.
void launch_kernel(cublasHandle_t handle, const Call& call, const Repeat& repeat = {});

}  // namespace gpublas::gpu::cuda
