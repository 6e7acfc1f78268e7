// Addresses at which no driver can have mapped anything.
#pragma once

#include <cstdint>

#ifndef _WIN32
#include <sys/auxv.h>
#include <unistd.h>
#endif

namespace gpublas::os {

#ifdef _WIN32
inline std::uintptr_t start_of_program() { return 0; }
inline std::uintptr_t end_of_heap() { return 0; }
#else
// The program's static data and then the heap that `brk` grows lie between these two.
inline std::uintptr_t end_of_heap() { return reinterpret_cast<std::uintptr_t>(sbrk(0)); }
inline std::uintptr_t start_of_program() {
  // The heap is elsewhere, with other mappings between, if the program was started by running the loader.
  constexpr std::uintptr_t kMostApart = std::uintptr_t{4} << 30;
  const std::uintptr_t headers = getauxval(AT_PHDR);
  return end_of_heap() - headers < kMostApart ? headers : UINTPTR_MAX;
}
#endif

}  // namespace gpublas::os
