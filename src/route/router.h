// The choice between CPU and GPU in automatic mode.
#pragma once

#include <atomic>

#include "route/cost_model.h"
#include "route/decision.h"

namespace gpublas::route {

class Router {
 public:
  explicit Router(CpuRates cpu) : cpu_(cpu) {}

  // The GPU is started once the time that it would have saved so far, this call included, pays for the start.
  // So a short program never loads CUDA, and no program loses more than about one start.
  Reason decide(const gpu::Task& task, const gpu::Resources& gpu, bool gpu_started);

 private:
  CpuRates cpu_;
  std::atomic<double> forgone_seconds_{0};
};

}  // namespace gpublas::route
