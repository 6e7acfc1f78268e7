// The process's GPUs: started at the first need, used by one call at a time, and given up at a fork, at exit or after
// failures.
#pragma once

#include <optional>

#include "gpu/planners/layout.h"
#include "route/decision.h"

namespace gpublas::route::shared_gpu {

bool started();
// Why the GPUs are out of use for good, or null if they are not.
const char* why_unusable();
// Of one GPU: measured if it has been started, else typical.
gpu::Resources resources();

// Finds where the operands lie. It waits for no other call.
void examine(gpu::Task& task);

// Nothing if the GPUs completed the task. With Reason::gpu_failed the CPU did; with the others it is untouched.
std::optional<Reason> offer(const gpu::Task& task);

// These two start the GPUs, unless GPUBLAS_MODE=cpu.
bool promise(const Matrix& bytes);
void pin(const Matrix& bytes);

void release(const void* promised);
void unpin(void* pinned);

}  // namespace gpublas::route::shared_gpu
