// The program's own kernels come first. CUDA makes us wait for them whenever it loads a kernel or frees memory, so
// while they run the CPU serves.
#pragma once

#include "route/shared_gpu/lease.h"

namespace gpublas::route::shared_gpu {

// For a call that would start the GPUs.
bool start_would_wait(bool shares_gpu_memory);
// `shape` is from shape_of().
bool call_would_wait(const Lease& gpus, bool shares_gpu_memory, std::uint64_t shape);
bool freeing_would_wait(const Lease& gpus);

}  // namespace gpublas::route::shared_gpu
