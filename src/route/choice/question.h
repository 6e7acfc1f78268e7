// What the router is told about a call: which calls count as alike, and how long it should take on each side.
#pragma once

#include "route/choice/cost_model.h"
#include "route/choice/router.h"

namespace gpublas::route {

// What the program's threads are doing.
struct Load {
  int callers = 1;  // that are making large calls, this one included
  int on_cpu = 1;   // of those, now, if this one stays
  int on_gpu = 0;
  double gpu_seconds = 0;  // for which those occupy the GPU or its link
};

struct Machine {
  CpuRates cpu;
  gpu::Resources gpu;
  int cores = 1;
  Load load{};
  int ranks = 1;  // of this job on this machine
};

Question question_for(const gpu::Task& task, const Machine& machine, const GpuTimes& on_gpu);
Question question_for(const solvers::Task& task, const Machine& machine, const GpuTimes& on_gpu);

}  // namespace gpublas::route
