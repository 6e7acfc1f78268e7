// Single-precision products on the tensor cores, by the kernel in gpu/kernels/split.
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
  // Whether it is then faster than cuBLAS, and at least as accurate.
  [[nodiscard]] bool gains(const Call& call, const Repeat& repeat) const;
  // Numbers that cannot be split make the kernel slower than cuBLAS, and tend to come back. Once it has met some, this
  // is true for the next so many times.
  bool is_resting();
  void launch(CUstream stream, const Call& call, const Repeat& repeat) const;

 private:
  CUfunction function_ = nullptr;
  int multiprocessors_ = 0;
  int* has_met_unsplittable_ = nullptr;  // pinned, and set by the kernel
  int rest_left_ = 0;
};

}  // namespace gpublas::gpu::cuda
