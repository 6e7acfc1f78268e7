// Predicted times, in seconds.
#pragma once

#include <optional>

#include "core/call.h"
#include "gpu/plan/layout.h"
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
// What a routine's first call on the GPU adds, as CUDA loads its kernels. Those of the BLAS are few.
inline double first_use_seconds(const gpu::Task& /*task*/, bool /*has_loaded_kernels*/) { return 0; }
inline double first_use_seconds(const solvers::Task& /*task*/, bool has_loaded_kernels) {
  return has_loaded_kernels ? 0.015 : 0.1;
}
// On one device. Nothing if the task, which must have a GPU path, does not fit in the memory.
std::optional<double> gpu_seconds(const gpu::Task& task, const gpu::Resources& resources);
std::optional<double> gpu_seconds(const solvers::Task& task, const gpu::Resources& resources);
// A rough figure for a typical GPU, which takes no planning.
double least_gpu_seconds(const gpu::Task& task);
double least_gpu_seconds(const solvers::Task& task);

}  // namespace gpublas::route
