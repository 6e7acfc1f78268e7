// Addresses at which no driver can have mapped anything.
#pragma once

#ifndef _WIN32
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#endif

namespace gpublas::os {

#ifdef _WIN32
inline bool is_plainly_cpu_memory(const void* /*data*/) { return false; }
#else
// Whether it is in the program's static data, the heap that `brk` grows after that, or this thread's stack.
inline bool is_plainly_cpu_memory(const void* data) {
  struct Bounds {
    std::uintptr_t start_of_program, stack_bottom, stack_top;
  };
  const auto end_of_heap = [] { return reinterpret_cast<std::uintptr_t>(sbrk(0)); };
  thread_local Bounds own{};
  if (own.start_of_program == 0) {
    // The heap is elsewhere, with other mappings between, if the program was started by running the loader.
    constexpr std::uintptr_t kMostApart = std::uintptr_t{4} << 30;
    // The first thread's stack may have no limit, and then only its top is set aside for it.
    constexpr std::size_t kMostStack = std::size_t{64} << 20;
    const std::uintptr_t headers = getauxval(AT_PHDR);
    own.start_of_program = end_of_heap() - headers < kMostApart ? headers : UINTPTR_MAX;
    if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
      void* bottom = nullptr;
      std::size_t bytes = 0;
      pthread_attr_getstack(&attributes, &bottom, &bytes);
      pthread_attr_destroy(&attributes);
      own.stack_top = reinterpret_cast<std::uintptr_t>(bottom) + bytes;
      own.stack_bottom = own.stack_top - std::min(bytes, kMostStack);
    }
  }
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  return (address >= own.start_of_program && address < end_of_heap()) ||
         (address >= own.stack_bottom && address < own.stack_top);
}
#endif

}  // namespace gpublas::os
