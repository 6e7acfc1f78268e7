// Making the GPU ready for a call: started, its first kernels loaded, and for LAPACK cuSOLVER too.
#pragma once

#include "core/call.h"

namespace gpublas::route::shared_gpu {

// On this thread. It says whether the GPU can be used.
bool warm_up();

bool is_ready_for(Routine routine);
// Does nothing while another errand is under way.
void warm_up_in_background(bool for_lapack);
// Negative unless that is going on.
double seconds_warming_up();
// Once it is ready for LAPACK. This too does nothing during another errand.
void rehearse_in_background();

// Loads cuSOLVER if need be. Null, or why it cannot take this routine. Not for a thread that has a lease: a library's
// constructor may wait for that while it holds the loader's lock.
const char* why_no_solver(Routine routine, Precision precision);

}  // namespace gpublas::route::shared_gpu
