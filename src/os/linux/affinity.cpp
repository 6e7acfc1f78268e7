#include "os/linux/affinity.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "os/linux/ancestors.h"
#include "os/linux/cgroup.h"
#include "os/machine.h"
#include "os/process.h"

namespace gpublas::os {
namespace {

constinit CpuMask first_mask{};

void add_mask_of(pid_t thread, CpuMask& mask) {
  CpuMask own{};
  if (sched_getaffinity(thread, sizeof own, own.data()) == 0)
    CPU_OR_S(sizeof mask, mask.data(), mask.data(), own.data());
}

int count_of(const CpuMask& mask) { return CPU_COUNT_S(sizeof mask, mask.data()); }

// With one of these set, an OpenMP runtime narrows the main thread's mask to one core, as early as in its constructor.
bool openmp_may_bind() {
  return std::ranges::any_of(std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
                             [](const char* name) { return environment(name) != nullptr; });
}

[[gnu::constructor]] void remember_cpus_at_the_latest() { remember_cpus(); }

}  // namespace

void remember_cpus() {
  static constinit std::atomic_flag done;
  if (!done.test_and_set()) add_mask_of(0, first_mask);
}

CpuMask process_mask() {
  CpuMask mask = openmp_may_bind() ? first_mask : CpuMask{};
  add_mask_of(0, mask);
  DIR* threads = count_of(mask) < sysconf(_SC_NPROCESSORS_ONLN) ? opendir("/proc/self/task") : nullptr;
  if (threads == nullptr) return mask;
  while (const dirent* thread = readdir(threads))
    add_mask_of(static_cast<pid_t>(std::strtol(thread->d_name, nullptr, 10)), mask);
  closedir(threads);
  return mask;
}

int allowed_cpus() { return std::clamp(count_of(process_mask()), 1, cgroup_cpu_limit()); }

int cpus_of_launcher(const char* variable) {
  const pid_t launcher = find_ancestor([=](pid_t process) { return !had_variable(process, variable); });
  if (launcher == 0) return online_cpus();
  CpuMask mask = process_mask();
  add_mask_of(launcher, mask);
  return std::min(count_of(mask), cgroup_cpu_limit());
}

int cpus_of_this_thread() {
  CpuMask mask{};
  add_mask_of(0, mask);
  return count_of(mask);
}

}  // namespace gpublas::os
