// A Call on device memory, as a cuBLAS call.
#pragma once

#include "core/call.h"
#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

void launch_kernel(cublasHandle_t handle, const Call& call);

}  // namespace gpublas::gpu::cuda
