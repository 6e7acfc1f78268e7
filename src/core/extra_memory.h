// Host memory for a copy of a call's operands, which the program would not need without gpublas. A job that fits its
// limits alone must still fit, but the system grants more than it has and then kills the program. So we ask first.
#pragma once

#include <algorithm>
#include <memory>
#include <new>

#include "os/machine.h"

namespace gpublas {

class ExtraMemory {
 public:
  // Asking takes as long as copying a few megabytes.
  static constexpr std::size_t kWorthAsking = 32 << 20;

  // Whether so much would hardly be missed, and can be taken back by the system if it is kept for later calls.
  static bool is_plentiful(std::size_t bytes) {
    constexpr std::size_t kTimes = 16;
    return !os::limits_mappings() && (bytes <= kWorthAsking || bytes <= os::spare_memory() / kTimes);
  }

  // Throws std::bad_alloc if the process cannot spare it.
  explicit ExtraMemory(std::size_t bytes) : memory_(os::allocate_pages(bytes), os::free_pages) {
    if (memory_ == nullptr) throw std::bad_alloc();
    if (bytes <= kWorthAsking || is_plentiful(bytes)) return;
    // Other threads and ranks draw on the same memory, so it is taken in steps, and half as much again is left to them.
    for (std::size_t taken = 0; taken < bytes; taken += kWorthAsking) {
      if (os::spare_memory() < bytes - taken + bytes / 2) throw std::bad_alloc();
      for (std::size_t at = taken; at < std::min(taken + kWorthAsking, bytes); at += os::kPage) data()[at] = {};
    }
  }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }

 private:
  std::unique_ptr<void, void (*)(void*)> memory_;
};

}  // namespace gpublas
