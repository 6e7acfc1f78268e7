// What the system shows of NVIDIA's GPUs without their driver's library.
#pragma once

#include <string>

namespace gpublas::os {

// It may say true where it does not know.
bool has_nvidia_device();
// The names of those that this process may not open, as under a scheduler that fences them off.
std::string forbidden_nvidia_devices();

}  // namespace gpublas::os
