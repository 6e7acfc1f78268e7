// cuBLAS's emulation of double precision by sums of integer products. In its dynamic form, the only one that we use, it
// takes as many bits as the operands' exponents call for, and native arithmetic if that is too many. On a tiny output
// with very long sums it is less accurate than native cuBLAS, and only forcing it takes that shape.
#pragma once

#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

// False if cuBLAS or the GPU lacks it, or NVIDIA's variables would weaken it.
bool can_emulate_doubles(CUdevice device);

void use_native_doubles(cublasHandle_t handle);
// Unless it is `forced`, cuBLAS leaves out the products on which it expects to lose.
void emulate_doubles(cublasHandle_t handle, bool forced);

// Its speed as a multiple of the native one, which is measured once for each GPU; 0 if that is too full.
double measure_emulation(CUdevice device, cublasHandle_t handle, CUstream stream, bool forced);

}  // namespace gpublas::gpu::cuda
