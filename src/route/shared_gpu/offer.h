// Handing a call to the process's GPUs.
#pragma once

#include "gpu/plan/layout.h"
#include "route/decision.h"
#include "route/shared_gpu/lease.h"
#include "solvers/report.h"
#include "solvers/task.h"

namespace gpublas::route::shared_gpu {

// Of one GPU: measured if it has been started, else typical.
gpu::Resources resources();
gpu::Resources typical_resources();

// Whether an operand is in memory that the program has from CUDA, which the service cannot reach.
bool needs_own_cuda(const auto& task) { return task.shares_gpu_memory() || task.has(gpu::Memory::pinned); }

struct Result {
  // `why` if the GPUs completed the task. With Reason::gpu_failed the CPU has completed a BLAS task.
  // Otherwise its inputs are as they were.
  Reason reason;
  Index bytes_up = 0;
  Index bytes_down = 0;
  bool is_emulated = false;  // in some part
  // A copy of an input was made, filled or dropped, so that the call took longer than it was priced for.
  bool made_copy = false;
  solvers::Report checks{};
};

// In seconds. By default the call has no other place to go.
struct Stakes {
  double patience = Claim::kForever;  // for a channel
  double gain = Claim::kForever;      // that the program can expect over the CPU
};

Result offer(const gpu::Task& task, Reason why, Stakes stakes = {});
Result offer(const solvers::Task& task, Reason why, Stakes stakes = {});

}  // namespace gpublas::route::shared_gpu
