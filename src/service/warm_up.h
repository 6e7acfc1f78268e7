// CUDA loads each kernel at its first use, which can take longer than the call that wants it. Small problems take that
// time in its place.
#pragma once

#include "gpu/executor.h"

namespace gpublas::service {

// For sgemm and dgemm.
void load_product_kernels(gpu::Executor& executor) noexcept;
// Those that the real solvers share. gpu::open_solver() must have been called. False if a problem could not be run.
bool load_solver_kernels(gpu::Executor& executor) noexcept;
// Whether that serves this routine.
bool shares_solver_kernels(const CallHead& call);

}  // namespace gpublas::service
