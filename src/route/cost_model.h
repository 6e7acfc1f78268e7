// Predicted times, in seconds.
#pragma once

#include <optional>

#include "core/call.h"
#include "gpu/planners/planner.h"

namespace gpublas::route {

// Loading CUDA and cuBLAS, making a context, pinning the staging memory and loading the first kernel.
inline constexpr double kGpuStartSeconds = 0.6;

struct CpuRates {
  double double_flops = 0;  // single precision is taken to be twice this
  double memory = 0;        // bytes per second
};

// Times a tiny product, to tell an optimised and threaded BLAS from reference code, which is 100 times slower.
CpuRates estimate_cpu_rates(int cpus);

double cpu_seconds(const Call& call, const CpuRates& rates);
// Nothing if the call cannot be planned in the memory.
std::optional<double> gpu_seconds(const Call& call, const gpu::Resources& resources);

}  // namespace gpublas::route
