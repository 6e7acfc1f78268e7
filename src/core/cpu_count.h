// How many CPUs this process may keep busy.
#pragma once

#include <climits>

namespace gpublas {

inline constexpr int kNoCpuLimit = INT_MAX;

// The tightest CPU quota, rounded up, on the cgroups listed in the file `membership` and on their ancestors.
int cgroup_cpu_limit(const char* membership = "/proc/self/cgroup", const char* mount = "/sys/fs/cgroup");

// The least of the affinity mask, the cgroup quota and OMP_NUM_THREADS.
int usable_cpus();

}  // namespace gpublas
