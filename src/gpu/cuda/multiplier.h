// Chooses the arithmetic for each BLAS kernel on one device, whose context must be current, and launches it.
#pragma once

#include "gpu/cuda/own_kernels.h"
#include "gpu/cuda/split_products.h"

namespace gpublas::gpu::cuda {

// Its methods may throw DeviceError.
class Multiplier {
 public:
  explicit Multiplier(OwnKernels& kernels) : kernels_(kernels) {}

  // The stream must be idle.
  void prepare(CUdevice device, cublasHandle_t handle, CUstream stream);
  [[nodiscard]] const Emulation& emulation() const { return emulation_; }

  // Before it emulates doubles, it waits for the stream. For a solver, single precision stays native.
  void launch(cublasHandle_t handle, CUstream stream, const Call& call, const Repeat& repeat, bool is_for_solver);

 private:
  bool is_to_emulate(CUstream stream, const Call& call, const Repeat& repeat);

  OwnKernels& kernels_;
  SplitProducts split_;
  Emulation emulation_;
  int* has_extremes_ = nullptr;  // pinned, and set by a kernel
};

}  // namespace gpublas::gpu::cuda
