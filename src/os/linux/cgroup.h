// A container's share of the CPUs.
#pragma once

#include <climits>

namespace gpublas::os {

inline constexpr int kNoCpuLimit = INT_MAX;

// The tightest CPU quota, rounded up, on the cgroups listed in the file `membership` and on their ancestors.
int cgroup_cpu_limit(const char* membership = "/proc/self/cgroup", const char* mount = "/sys/fs/cgroup");

}  // namespace gpublas::os
