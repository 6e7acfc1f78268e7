// How one core reads a large array fastest.
#pragma once

#include "core/matrix.h"
#include "os/machine.h"

namespace gpublas::gpu {

inline constexpr Index kLine = os::kCacheLine;
// A core waits for memory at each new page, in a virtual machine above all. Reading several places in step overlaps
// those waits.
inline constexpr Index kWays = 4;
inline constexpr Index kAhead = 512;  // bytes

}  // namespace gpublas::gpu
