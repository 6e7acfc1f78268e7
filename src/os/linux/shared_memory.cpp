// A process keeps its memory's descriptor open, and its descendants find that in /proc.
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string_view>

#include "os/linux/ancestors.h"
#include "os/process.h"

namespace gpublas::os {
namespace {

using Name = std::array<char, 96>;

// -1 if the process has none, or we may not look.
int open_memory_of(pid_t process, const Name& name) {
  Name path{}, wanted{};
  std::snprintf(path.data(), path.size(), "/proc/%d/fd", process);
  std::snprintf(wanted.data(), wanted.size(), "/memfd:%.64s (deleted)", name.data());
  const int descriptors = open(path.data(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptors < 0) return -1;
  DIR* folder = fdopendir(descriptors);
  if (folder == nullptr) {
    close(descriptors);
    return -1;
  }
  int file = -1;
  while (const dirent* entry = file < 0 ? readdir(folder) : nullptr) {
    Name target{};
    const bool is_link = readlinkat(descriptors, entry->d_name, target.data(), target.size() - 1) > 0;
    if (is_link && target == wanted) file = openat(descriptors, entry->d_name, O_RDWR | O_CLOEXEC);
  }
  closedir(folder);
  return file;
}

}  // namespace

long thread_id() { return gettid(); }
bool is_running(long process) { return kill(static_cast<pid_t>(process), 0) == 0 || errno != ESRCH; }

SharedMemory share_with_descendants(const char* name, std::size_t bytes, bool may_join) {
  Name full{};
  std::snprintf(full.data(), full.size(), "%.32s-%zu", name, bytes);
  int file = -1;
  const bool is_new =
      !may_join || find_ancestor([&](pid_t process) { return (file = open_memory_of(process, full)) >= 0; }) == 0;
  if (is_new) file = memfd_create(full.data(), MFD_CLOEXEC);
  const bool has_file = file >= 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (has_file ? 0 : MAP_ANONYMOUS),
                      has_file ? file : -1, 0);
  return {memory != MAP_FAILED ? memory : nullptr, is_new || !has_file};
}

}  // namespace gpublas::os
