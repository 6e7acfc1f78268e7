// CPU memory for a copy of a call's operands, which the program would not need without gpublas. A job that fits its
// limits alone must still fit, but the system grants more than it has and then kills the program. So we ask first.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <new>

#include "core/stopwatch.h"
#include "os/machine.h"

namespace gpublas {

class ExtraMemory {
 public:
  // Whether so much may be kept for later calls, provided that the system can take it back.
  static bool is_plentiful(std::size_t bytes) { return !os::limits_mappings() && is_spare_many_times(bytes, 16); }
  // Whether it would not be missed even if the system could not.
  static bool is_negligible(std::size_t bytes) { return is_spare_many_times(bytes, 256); }
  // For memory that another library is about to take. Throws std::bad_alloc unless half as much again is spare.
  static void require_room(std::size_t bytes) {
    if (!is_spare_many_times(bytes, 1.5)) throw std::bad_alloc();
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
  // Asking takes as long as copying a few megabytes.
  static constexpr std::size_t kWorthAsking = 32 << 20;

  static bool is_spare_many_times(std::size_t bytes, double times) {
    return bytes <= kWorthAsking || is_spare(times * static_cast<double>(bytes));
  }

  // Memory is used up no faster than pages can be cleared, so the last answer holds for a while.
  static bool is_spare(double bytes) {
    constexpr double kFastestUse = 50e9;              // bytes a second
    static constinit std::atomic<double> gone_at{0};  // the earliest time at which none could be left
    const double now = Stopwatch(Stopwatch::long_ago()).seconds();
    if (bytes <= (gone_at - now) * kFastestUse) return true;
    const auto spare = static_cast<double>(os::spare_memory());
    gone_at = now + spare / kFastestUse;
    return bytes <= spare;
  }

  std::unique_ptr<void, void (*)(void*)> memory_;
};

}  // namespace gpublas
