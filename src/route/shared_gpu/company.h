// What is done when callers queue for the GPU: they help with its copying, and in time get more lanes.
#pragma once

#include "route/shared_gpu/lease.h"

namespace gpublas::route::shared_gpu {

// For Claim::help. Callers take only the cores that neither the library's threads nor other calls are using.
bool help_with_copying(const std::atomic<bool>& has_turn);

bool fits_any_lane(const gpu::Task& task);
// Of a call that fits any lane.
void note_wait(double seconds);

}  // namespace gpublas::route::shared_gpu
