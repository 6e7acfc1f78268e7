// Getting ahead of cuBLAS's static destructors, which must not run while another thread is using it.
#pragma once

namespace gpublas::route {

// Has `hook` called, perhaps several times, as early in the process's exit as can be arranged.
// Call this before starting the GPU and after each use of it, from one thread at a time.
void stay_first_at_exit(void (*hook)());

}  // namespace gpublas::route
