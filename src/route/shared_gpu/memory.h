// Memory that stays on the GPUs, or pinned for them, from one call to the next.
#pragma once

#include "route/shared_gpu/lease.h"

namespace gpublas::route::shared_gpu {

// These two start the GPUs, unless the mode is cpu.
bool promise(const Matrix& bytes, bool is_checked);
void pin(const Matrix& bytes);

void release(const void* promised);
void unpin(void* pinned);

void release_working_memory();
// Has that done once it has lain unused for a while.
void watch_working_memory(const Lease& gpus);

}  // namespace gpublas::route::shared_gpu
