// When automatic mode starts the GPU.
#pragma once

#include "route/decision.h"

namespace gpublas::route {

// For a call that would end so many seconds sooner on a GPU that is not ready for it. Gives Reason::gpu_faster if the
// GPU has become ready after all, and otherwise why the CPU is to serve.
Reason seek_start(Routine routine, double saving, bool needs_own_cuda);
// Such a call has run on the CPU.
void note_forgone(double seconds);

// For GPUBLAS_START=now and `gpublas run`. Any call may pass by here.
void start_now_if_asked();

}  // namespace gpublas::route
