// The process's GPUs: started at the first need, used by one call at a time, and given up at a fork, at exit or after
// failures.
#pragma once

#include "gpu/planners/layout.h"
#include "route/decision.h"
#include "route/turns.h"

namespace gpublas::route::shared_gpu {

// Whether the GPUs can be used. The first waits for them to start, and the second runs a first product too.
bool start();
bool warm_up();
bool started();
bool is_starting();
// Why the GPUs are out of use for good, or null if they are not.
const char* why_unusable();
// Of one GPU: measured if it has been started, else typical.
gpu::Resources resources();
gpu::Resources typical_resources();

// Finds where the operands lie. It waits for no other call.
void examine(gpu::Task& task);

struct Result {
  // `why` if the GPUs completed the task. With Reason::gpu_failed the CPU did; with the others it is untouched.
  Reason reason;
  double seconds_waited = 0;
  // Counted only for the log.
  Index bytes_up = 0;
  Index bytes_down = 0;
};
Result offer(const gpu::Task& task, Reason why, const Claim& claim = {});

// These two start the GPUs, unless the mode is cpu.
bool promise(const Matrix& bytes);
void pin(const Matrix& bytes);

void release(const void* promised);
void unpin(void* pinned);
void release_working_memory();

}  // namespace gpublas::route::shared_gpu
