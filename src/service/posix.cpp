#include "service/posix.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <climits>
#include <cmath>
#include <memory>

#include "os/machine.h"

namespace gpublas::service {

Mapping::Mapping(const Descriptor& file) {
  struct stat facts {};
  checked(fstat(file.get(), &facts), "fstat");
  const auto size = static_cast<std::size_t>(facts.st_size);
  // Huge pages can be mapped only at a multiple of their size.
  std::size_t room = size + os::kHugePage;
  void* const reserved = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  checked(reserved == MAP_FAILED ? -1 : 0, "mmap");
  void* memory = reserved;
  std::align(os::kHugePage, size, memory, room);
  if (memory != reserved) munmap(reserved, size + os::kHugePage - room);
  munmap(static_cast<std::byte*>(memory) + size, room - size);
  if (mmap(memory, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(), 0) == MAP_FAILED) {
    munmap(memory, size);
    checked(-1, "mmap");
  }
  madvise(memory, size, MADV_DONTFORK);
  bytes_ = {static_cast<std::byte*>(memory), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

// Shared memory gets none unasked, and only a range that has a page can be given one.
void Mapping::prefer_huge_pages() const {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older headers lack
  for (std::size_t at = 0; at < bytes_.size(); at += os::kHugePage) bytes_[at] = {};
  madvise(bytes_.data(), bytes_.size(), kCollapse);
}

// For reading, as that maps many pages at each step. Shared memory is then writable too.
void Mapping::populate() const {
  constexpr int kPopulateRead = 22;  // MADV_POPULATE_READ, which older headers lack
  madvise(bytes_.data(), bytes_.size(), kPopulateRead);
}

void sleep_on_shared(os::Word& word, std::uint32_t value, double most_seconds) {
  const timespec limit{static_cast<time_t>(most_seconds), static_cast<long>(std::fmod(most_seconds, 1) * 1e9)};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, &limit);
}

void wake_on_shared(os::Word& word) { syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

// From Linux 6.6 a thread that wakes may wait milliseconds for another's turn to end. From 6.12 it need not, if it has
// asked for shorter turns.
void prefer_short_turns() {
  struct {  // sched_attr, which older C libraries lack
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t nanoseconds, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.nanoseconds = 100'000;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace gpublas::service
