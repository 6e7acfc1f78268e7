// The kernels as CUDA finds them: under the names of their structs.
#include "gpu/kernels/bodies.h"

using namespace gpublas::gpu::kernels;

#define GPUBLAS_ENTRY(Kernel)                                                                  \
  extern "C" __global__ void gpublas_##Kernel(Kernel kernel, bool is_complex, Count threads) { \
    const Count thread = static_cast<Count>(blockIdx.x) * blockDim.x + threadIdx.x;            \
    if (thread < threads) run_thread(kernel, is_complex, thread);                              \
  }

GPUBLAS_EACH_KERNEL(GPUBLAS_ENTRY)
