// Chooses the arithmetic for each BLAS kernel on one device, whose context must be current, and launches it.
#pragma once

#include "gpu/cuda/own_kernels.h"
#include "gpu/cuda/split_products.h"

namespace gpublas::gpu::cuda {

// Its methods may throw DeviceError.
class Multiplier {
 public:
  Multiplier(OwnKernels& kernels, const DeviceOptions& options) : kernels_(kernels), options_(options) {}

  // The stream must be idle.
  void prepare(CUdevice device, cublasHandle_t handle, CUstream stream);
  void close() noexcept;
  [[nodiscard]] const Emulation& emulation() const { return emulation_; }
  [[nodiscard]] Index emulated_kernels() const { return emulated_kernels_; }

  // Before it emulates doubles, it waits for the stream. For a solver, single precision stays native.
  void launch(cublasHandle_t handle, CUstream stream, const Call& call, const Repeat& repeat, bool is_for_solver);

 private:
  [[nodiscard]] bool is_forced() const { return options_.arithmetic == Arithmetic::emulated; }
  bool is_to_emulate(CUstream stream, const Call& call, const Repeat& repeat);

  OwnKernels& kernels_;
  DeviceOptions options_;
  Index emulated_kernels_ = 0;
  SplitProducts split_;
  Emulation emulation_;
  int* has_extremes_ = nullptr;  // pinned, and set by a kernel
};

}  // namespace gpublas::gpu::cuda
