// Which GPUs this process uses, and how much of their memory.
#pragma once

#include <vector>

#include "core/settings.h"

namespace gpublas::route {

struct DeviceChoice {
  std::vector<int> numbers;
  MemoryCap cap;
};

// Of `present` GPUs. The ranks on a machine are dealt the GPUs in turn, and those that get the same one divide it.
DeviceChoice choose_devices(const Settings& settings, int present);

}  // namespace gpublas::route
