// The CPUs and the memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpublas::os {

// Those of the machine or the container; and those of them on which this process may run.
int online_cpus();
int allowed_cpus();
// Those that a launcher has for all its processes. It is the nearest ancestor that lacks this environment variable.
int cpus_of_launcher(const char* variable);
// Fewer, if the program has bound this thread.
int cpus_of_this_thread();
// To be called as early as can be, before the program binds any thread. Only the first call counts.
void remember_cpus();
// Of one core's second-level cache. 0 if the system does not say.
std::size_t cache_bytes();

inline constexpr int kCacheLine = 64;
inline constexpr int kPage = 4 << 10;
inline constexpr int kHugePage = 2 << 20;

// What `ulimit -v` leaves; SIZE_MAX if there is no limit.
std::size_t spare_address_space();

// About what the machine, and the container with all its processes, could give this process without swapping.
std::size_t spare_memory();
// Whether memory counts against a limit for as long as it is mapped, as under `ulimit -v` or `-d`.
bool limits_mappings();

// Whole pages, huge ones if it is that large and the system has them. Null if there is no memory.
void* allocate_pages(std::size_t bytes);
void free_pages(void* memory);
// What that function rounds a size up to.
std::size_t in_whole_pages(std::size_t bytes);

// Whether this address is known to have no page behind it yet.
bool is_untouched(const void* address);
// For addresses that are all about to be written. Does nothing unless they are a mapping that malloc made for them,
// and for at most `more_bytes` after them. Only the first need be valid.
void prefer_huge_pages(std::uintptr_t begin, std::uintptr_t end, std::size_t more_bytes = 0);
// Asks for the pages from one address up to another, ready for writing. Their contents stay. It is only a hint.
void populate(std::uintptr_t begin, std::uintptr_t end);
// The contents of this memory from allocate_pages() are no longer needed. The system takes its pages if it runs short,
// and otherwise they serve again without faults.
void free_lazily(void* memory, std::size_t bytes);

}  // namespace gpublas::os
