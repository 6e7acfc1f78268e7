// Loading and launching the kernels of gpu/kernels.
#pragma once

#include "gpu/cuda/api.h"
#include "gpu/kernels/own_kernel.h"

namespace gpublas::gpu::cuda {

// False in a build without nvcc.
bool has_own_kernels();

// One for each device, whose context must be current.
class OwnKernels {
 public:
  // False if the GPU is too full. Throws DeviceError.
  bool load();
  void launch(CUstream stream, const OwnKernel& kernel) const;

 private:
  std::array<CUfunction, std::variant_size_v<decltype(OwnKernel::arguments)>> functions_{};
  bool is_loaded_ = false;
};

}  // namespace gpublas::gpu::cuda
