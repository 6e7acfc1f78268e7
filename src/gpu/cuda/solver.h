// A LAPACK call on device memory, as a cuSOLVER call.
#pragma once

#include <cusolverDn.h>

#include <optional>
#include <string>

#include "core/solver_call.h"

namespace gpublas::gpu::cuda {

// One for each device, whose context must be current. It runs one call at a time. The last two methods are Device's.
class Solver {
 public:
  // Where cuSOLVER can, and expects to gain. It must precede the other methods.
  void emulate_doubles() { emulates_doubles_ = true; }
  void close() noexcept;
  std::optional<Index> scratch_for(const SolverCall& step);
  void launch(cudaStream_t stream, const SolverCall& step, const Matrix& scratch) const;

 private:
  cusolverDnHandle_t handle_ = nullptr;
  cusolverDnParams_t params_ = nullptr;
  bool emulates_doubles_ = false;
};

// Its version and path, or why there is none.
std::string describe_solver();

}  // namespace gpublas::gpu::cuda
