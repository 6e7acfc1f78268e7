// The CPUs of the process, which are not those of a thread that the program has bound.
#pragma once

#include <sched.h>

#include <array>

namespace gpublas::os {

using CpuMask = std::array<cpu_set_t, 8>;

// Empty if the system does not say.
CpuMask process_mask();

}  // namespace gpublas::os
