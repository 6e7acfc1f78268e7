// Single-precision products on the tensor cores, by the kernel in gpu/kernels/split. Their errors all point
// toward zero and add up over repeated products, so they run only when they are asked for.
#pragma once

#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

// One for each device, whose context must be current.
class SplitProducts {
 public:
  // Its speed as a multiple of cuBLAS's.
  static constexpr double kGain = 1.9;

  // Does nothing where the GPU or the driver cannot run the kernel. Throws DeviceError.
  void load(CUdevice device);
  [[nodiscard]] bool is_loaded() const { return function_ != nullptr; }

  // The call is gemm or a rank-k update.
  [[nodiscard]] bool can_run(const Call& call, const Repeat& repeat) const;
  void launch(CUstream stream, const Call& call, const Repeat& repeat) const;

 private:
  CUfunction function_ = nullptr;
};

}  // namespace gpublas::gpu::cuda
