#include "route/router.h"

namespace gpublas::route {

Reason Router::decide(const gpu::Task& task, const gpu::Resources& gpu, bool gpu_started) {
  const std::optional<double> on_gpu = gpu_seconds(task, gpu);
  if (!on_gpu) return Reason::no_gpu_memory;
  const double saving = cpu_seconds(task, cpu_) - *on_gpu;
  if (saving <= 0) return Reason::cpu_faster;
  if (!gpu_started && forgone_seconds_.fetch_add(saving) + saving < kGpuStartSeconds) return Reason::start_unpaid;
  return Reason::gpu_faster;
}

}  // namespace gpublas::route
