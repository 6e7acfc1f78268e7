// A LAPACK Call on device memory, as a cuSOLVER call.
#pragma once

#include <cusolverDn.h>

#include <optional>
#include <string>

#include "core/call.h"

namespace gpublas::gpu::cuda {

// One for each device, whose context must be current. It runs one call at a time.
class Solver {
 public:
  // As Device::workspace().
  std::optional<Index> workspace(const Call& call);
  // After workspace().
  void launch(cudaStream_t stream, const Call& call) const;

 private:
  cusolverDnHandle_t handle_ = nullptr;
};

// Its version and path, or why there is none.
std::string describe_solver();

}  // namespace gpublas::gpu::cuda
