// The memory is a System V segment, since the size of any file, even one in memory, counts against `ulimit -f`. Its
// maker keeps an empty file open whose name ends in the segment's number, and other processes read that name in /proc.
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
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

struct Segment {
  void* memory = nullptr;
  int number = -1;
};

// None if the process has none, or we may not look.
Segment segment_of(pid_t process, const char* name, std::size_t bytes) {
  Name path{}, wanted{};
  std::snprintf(path.data(), path.size(), "/proc/%d/fd", process);
  const int length = std::snprintf(wanted.data(), wanted.size(), "/memfd:%.32s-", name);
  DIR* folder = opendir(path.data());
  if (folder == nullptr) return {};
  const int descriptors = dirfd(folder);
  Segment found;
  while (const dirent* entry = descriptors >= 0 && found.memory == nullptr ? readdir(folder) : nullptr) {
    Name target{};
    const bool is_link = readlinkat(descriptors, entry->d_name, target.data(), target.size() - 1) > 0;
    if (!is_link || !std::string_view(target.data()).starts_with(wanted.data())) continue;
    found.number = static_cast<int>(std::strtol(&target[length], nullptr, 10));
    found.memory = attach(found.number, bytes);
  }
  closedir(folder);
  return found;
}

Segment new_segment(std::size_t bytes) {
  const int number = shmget(IPC_PRIVATE, bytes, 0600);
  void* memory = attach(number, bytes);
  // It goes with its last user. Until then Linux lets others attach it.
  shmctl(number, IPC_RMID, nullptr);
  if (memory != nullptr) return {memory, number};
  memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return {memory != MAP_FAILED ? memory : nullptr};
}

void advertise(const char* name, const Segment& segment) {
  if (segment.number < 0) return;
  Name full{};
  std::snprintf(full.data(), full.size(), "%.32s-%d", name, segment.number);
  memfd_create(full.data(), MFD_CLOEXEC);
}

// Siblings start together, and only one may make the segment. Their parent's folder in /proc serves as the lock.
int lock_out_siblings() {
  Name path{};
  std::snprintf(path.data(), path.size(), "/proc/%d", getppid());
  const int folder = open(path.data(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  flock(folder, LOCK_EX);
  return folder;
}

}  // namespace

long thread_id() { return gettid(); }
bool is_running(long process) { return kill(static_cast<pid_t>(process), 0) == 0 || errno != ESRCH; }

SharedMemory share_in_job(const char* name, std::size_t bytes, Joins joins) {
  Segment segment;
  const auto has_one = [&](pid_t process) { return (segment = segment_of(process, name, bytes)).memory != nullptr; };
  if (joins.ancestors && find_ancestor(has_one) != 0) return {segment.memory, SharedMemory::ancestor};
  const int lock = joins.siblings ? lock_out_siblings() : -1;
  const bool is_siblings = joins.siblings && find_sibling(has_one) != 0;
  if (!is_siblings) segment = new_segment(bytes);
  advertise(name, segment);
  if (lock >= 0) {
    // A child that was forked meanwhile has the descriptor too.
    flock(lock, LOCK_UN);
    close(lock);
  }
  return {segment.memory, is_siblings ? SharedMemory::sibling : SharedMemory::made};
}

}  // namespace gpublas::os
