// Getting ahead of the destructors of cuBLAS and the host, which must not run while another thread is using them.
#pragma once

#include <cstddef>

namespace gpublas::route {

// Has `hook` called, perhaps several times, as early in the process's exit as can be arranged.
// Call this before starting the GPU and after each use of it.
void stay_first_at_exit(void (*hook)(), std::size_t kind_of_use = 0);

}  // namespace gpublas::route
