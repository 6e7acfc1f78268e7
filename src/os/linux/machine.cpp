#include "os/machine.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "os/linux/cgroup.h"
#include "os/linux/proc_files.h"

namespace gpublas::os {
namespace {

// Rounding up to a huge page must not waste much.
std::size_t page_for(std::size_t bytes) {
  return bytes % kHugePage == 0 || bytes >= std::size_t{4} * kHugePage ? kHugePage : getpagesize();
}

bool never_overcommits() {
  static constinit std::atomic<int> policy{0};
  if (policy == 0) {
    std::FILE* file = std::fopen("/proc/sys/vm/overcommit_memory", "re");
    policy = file != nullptr ? std::fgetc(file) : EOF;
    if (file != nullptr) std::fclose(file);
  }
  return policy == '2';
}

}  // namespace

int online_cpus() { return std::min(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)), cgroup_cpu_limit()); }

std::size_t cache_bytes() { return std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L); }

std::size_t spare_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return SIZE_MAX;
  return limit.rlim_cur - std::min<rlim_t>(bytes_listed("/proc/self/status", "VmSize:").value_or(0), limit.rlim_cur);
}

std::size_t spare_memory() {
  return std::min(bytes_listed("/proc/meminfo", "MemAvailable:").value_or(SIZE_MAX), cgroup_spare_memory());
}

bool limits_mappings() {
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) || never_overcommits();
}

std::size_t in_whole_pages(std::size_t bytes) {
  const std::size_t page = page_for(bytes);
  return (bytes + page - 1) / page * page;
}

void* allocate_pages(std::size_t bytes) {
  const std::size_t page = page_for(bytes);
  void* memory = std::aligned_alloc(page, in_whole_pages(bytes));
  if (memory != nullptr && page == kHugePage) madvise(memory, in_whole_pages(bytes), MADV_HUGEPAGE);
  return memory;
}

void free_pages(void* memory) { std::free(memory); }

void free_lazily(void* memory, std::size_t bytes) { madvise(memory, in_whole_pages(bytes), MADV_FREE); }

// NOLINTBEGIN(performance-no-int-to-ptr)
bool is_untouched(const void* address) {
  unsigned char state = 0;
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(address) / getpagesize() * getpagesize();
  return mincore(reinterpret_cast<void*>(page), 1, &state) == 0 && (state & 1) == 0;
}

// Advice on a part of a mapping splits it for good, and mremap then refuses it. glibc begins the mapping of a large
// block with a zero and the length plus a flag, in the block's first page.
[[gnu::no_sanitize("address", "thread")]] void prefer_huge_pages(std::uintptr_t begin, std::uintptr_t end,
                                                                 std::size_t more_bytes) {
  constexpr std::size_t kIsMapped = 2;
  const std::size_t page = getpagesize();
  const std::uintptr_t first = begin / page * page;
  auto* header = reinterpret_cast<std::size_t*>(first);
  if (begin - first < 2 * sizeof *header || header[0] != 0) return;
  const std::size_t length = header[1] - kIsMapped;
  if (length % page == 0 && first + length >= end && first + length - end < more_bytes + 2 * page)
    madvise(header, length, MADV_HUGEPAGE);
}

void populate(std::uintptr_t begin, std::uintptr_t end) {
  constexpr int kPopulateWrite = 23;  // glibc names it only from 2.35
  begin -= begin % getpagesize();
  madvise(reinterpret_cast<void*>(begin), end - begin, kPopulateWrite);
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace gpublas::os
