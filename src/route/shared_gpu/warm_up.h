// Making the GPU ready for a call: started, its first kernels loaded, and for LAPACK cuSOLVER too.
#pragma once

#include "core/call.h"

namespace gpublas::route::shared_gpu {

// Waits for all of that, and says whether the GPU can be used.
bool warm_up();

bool is_ready_for(Routine routine);
// Whether most of this LAPACK routine's kernels are loaded.
bool has_loaded_kernels(const CallHead& call);

// Loads cuSOLVER if need be. Null, or why it cannot take this routine. Not for a thread that has a lease: a library's
// constructor may wait for that while it holds the loader's lock.
const char* why_no_solver(Routine routine, Precision precision);

}  // namespace gpublas::route::shared_gpu
