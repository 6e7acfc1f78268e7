// The memory is a System V segment, since the size of any file, even one in memory, counts against `ulimit -f`. Its
// maker keeps an empty file open whose name ends in the segment's number, and descendants read that name in /proc.
#include <dirent.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "os/linux/ancestors.h"
#include "os/process.h"

namespace gpublas::os {
namespace {

using Name = std::array<char, 96>;

// Null if it cannot be had. In another IPC namespace the number may stand for something else.
void* attach(int segment, std::size_t bytes) {
  shmid_ds facts{};
  if (shmctl(segment, IPC_STAT, &facts) != 0 || facts.shm_segsz != bytes) return nullptr;
  void* memory = shmat(segment, nullptr, 0);
  return memory != MAP_FAILED ? memory : nullptr;
}

// Null if the process has none, or we may not look.
void* memory_of(pid_t process, const char* name, std::size_t bytes) {
  Name path{}, wanted{};
  std::snprintf(path.data(), path.size(), "/proc/%d/fd", process);
  const int length = std::snprintf(wanted.data(), wanted.size(), "/memfd:%.32s-", name);
  DIR* folder = opendir(path.data());
  if (folder == nullptr) return nullptr;
  const int descriptors = dirfd(folder);
  void* memory = nullptr;
  while (const dirent* entry = descriptors >= 0 && memory == nullptr ? readdir(folder) : nullptr) {
    Name target{};
    const bool is_link = readlinkat(descriptors, entry->d_name, target.data(), target.size() - 1) > 0;
    if (is_link && std::string_view(target.data()).starts_with(wanted.data()))
      memory = attach(static_cast<int>(std::strtol(&target[length], nullptr, 10)), bytes);
  }
  closedir(folder);
  return memory;
}

void* new_memory(const char* name, std::size_t bytes) {
  const int segment = shmget(IPC_PRIVATE, bytes, 0600);
  void* memory = attach(segment, bytes);
  // It goes with its last user. Until then Linux lets others attach it.
  shmctl(segment, IPC_RMID, nullptr);
  if (memory == nullptr) {
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED ? memory : nullptr;
  }
  Name full{};
  std::snprintf(full.data(), full.size(), "%.32s-%d", name, segment);
  memfd_create(full.data(), MFD_CLOEXEC);
  return memory;
}

}  // namespace

long thread_id() { return gettid(); }
bool is_running(long process) { return kill(static_cast<pid_t>(process), 0) == 0 || errno != ESRCH; }

SharedMemory share_with_descendants(const char* name, std::size_t bytes, bool may_join) {
  void* memory = nullptr;
  if (may_join) find_ancestor([&](pid_t process) { return (memory = memory_of(process, name, bytes)) != nullptr; });
  return memory != nullptr ? SharedMemory{memory, false} : SharedMemory{new_memory(name, bytes), true};
}

}  // namespace gpublas::os
