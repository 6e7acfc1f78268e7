// When automatic mode starts the GPU.
#pragma once

#include "route/decision.h"

namespace gpublas::route {

// For a call that would end so many seconds sooner on a GPU that is not ready for it. Gives Reason::gpu_faster if the
// GPU has become ready after all, and otherwise why the CPU is to serve.
Reason seek_start(Routine routine, double saving, bool shares_gpu_memory);
// For a LAPACK call that would gain if its kernels were loaded.
void seek_rehearsal();
// A call of either kind has run on the CPU.
void note_forgone(Routine routine, double seconds);

// GPUBLAS_START=now. Any call may pass by here.
void start_now_if_asked();

}  // namespace gpublas::route
