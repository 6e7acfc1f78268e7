// A container's share of the CPUs and of the memory.
#pragma once

#include <climits>
#include <cstddef>

namespace gpublas::os {

inline constexpr int kNoCpuLimit = INT_MAX;

// The tightest CPU quota, rounded up, on the cgroups listed in the file `membership` and on their ancestors.
int cgroup_cpu_limit(const char* membership = "/proc/self/cgroup", const char* mount = "/sys/fs/cgroup");
// The fewest bytes that any of them has left below its limit on memory; SIZE_MAX if none has a limit.
std::size_t cgroup_spare_memory(const char* membership = "/proc/self/cgroup", const char* mount = "/sys/fs/cgroup");

}  // namespace gpublas::os
