// Predicted times, in seconds.
#pragma once

#include <optional>

#include "core/call.h"
#include "gpu/plan/layout.h"
#include "route/decision.h"
#include "solvers/task.h"

namespace gpublas::route {

struct CpuRates {
  double double_flops = 0;  // single precision is taken to be twice this
  double memory = 0;        // bytes per second
  int threads = 1;
};

CpuRates rates_of_cores(int cores);
// Of the host or the built-in kernels, whichever would run this call, on the threads that it has now.
CpuRates estimate_cpu_rates(const Call& call);
CpuRates estimate_cpu_rates(const SolverCall& call);

double cpu_seconds(const gpu::Task& task, const CpuRates& rates);
double cpu_seconds(const solvers::Task& task, const CpuRates& rates);
inline int cpu_threads(const gpu::Task& /*task*/, const CpuRates& rates) { return rates.threads; }
inline int cpu_threads(const solvers::Task& task, const CpuRates& rates) {
  return task.facts.pace.is_serial ? 1 : rates.threads;
}

struct GpuTimes {
  double alone = 0;      // from its start to its end, with the GPU to itself
  double occupancy = 0;  // for which it keeps the link or the GPU from other calls
};
// On one device. Nothing if the task, which must have a GPU path, does not fit in the memory.
std::optional<GpuTimes> gpu_times(const gpu::Task& task, const gpu::Resources& resources);
std::optional<GpuTimes> gpu_times(const solvers::Task& task, const gpu::Resources& resources);

// For GPUBLAS_REPRODUCIBLE: nothing that is measured, and nothing that came before, has a say.
Reason decide_by_arguments(const auto& task, const gpu::Resources& gpu) {
  // No timing will put a close call right, and the first call on the GPU pays for its start.
  constexpr double kLeastGain = 2;
  const std::optional<GpuTimes> on_gpu = gpu_times(task, gpu);
  if (!on_gpu) return Reason::no_gpu_memory;
  const double on_cpu = cpu_seconds(task, rates_of_cores(gpu::kTypicalThreads));
  return kLeastGain * on_gpu->alone < on_cpu ? Reason::gpu_faster : Reason::cpu_faster;
}

}  // namespace gpublas::route
