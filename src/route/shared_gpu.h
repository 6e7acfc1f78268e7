// The process's one GPU: started at the first need, used by one call at a time, and given up at a fork, at exit or
// after failures.
#pragma once

#include <optional>

#include "core/call.h"
#include "gpu/planners/planner.h"
#include "route/decision.h"

namespace gpublas::route::shared_gpu {

bool started();
// Why the GPU is out of use for good, or null if it is not.
const char* why_unusable();
// Measured if the GPU has been started, else typical.
gpu::Resources resources();

// Nothing if the GPU completed the call. Otherwise the reason why it did not, and the CPU has completed it.
std::optional<Reason> run(const Call& call);

}  // namespace gpublas::route::shared_gpu
