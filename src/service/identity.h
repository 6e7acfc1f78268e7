// What a client and its service must have in common.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gpublas::service {

struct Identity {
  // `programs` are the paths by which the program is started. Throws DeviceError.
  explicit Identity(std::span<const std::string> programs);

  // A hash of the build, CUDA's libraries, the visible devices, the cgroup and the job.
  std::string name;
  // NAME=VALUE, for those of the loader's and CUDA's variables that the service gets.
  std::vector<std::string> variables;
  // Where libgpublas is loaded.
  std::uintptr_t library_base = 0;
};

// Under Slurm, PBS or LSF.
bool is_in_batch_job();

// A process's /proc/self/cgroup, without the parts in which the processes of one job differ: a user's sessions and
// units count as one cgroup, and so do the tasks of a Slurm step.
std::string cgroup_of_job(const std::string& lines);

// Where libgpublas lies, and the loader that can run it as a program. Both throw DeviceError.
std::string library_path(const Identity& identity);
std::string loader_path();

}  // namespace gpublas::service
