// Asking the system whether pages have been changed. It takes no signal handler and no thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <shared_mutex>

#include "os/pinning.h"

namespace gpublas::os {

struct Pages {
  std::uintptr_t begin, end;
};

// One thread at a time may watch, unwatch and stop. Any number may ask meanwhile. In any doubt a page counts as
// written.
class WriteWatch {
 public:
  WriteWatch() = default;
  ~WriteWatch() { stop(); }
  WriteWatch(const WriteWatch&) = delete;
  WriteWatch& operator=(const WriteWatch&) = delete;

  static std::size_t page_bytes();
  // Null if this system can watch pages. Pins::possible means that the user has not asked for reuse, so it also refuses
  // under a seccomp filter, which might kill the process for our system calls.
  static const char* system_obstacle(Pins pins);
  // The same for the process as it is now.
  [[nodiscard]] const char* process_obstacle(Pins pins) const;
  // The span of the mappings that hold these, if all are private and anonymous.
  static std::optional<Pages> mappings_of(Pages pages);

  // Whether their mappings have been watched before, and have stayed where they were.
  [[nodiscard]] bool is_registered(Pages pages) const;
  // It hides earlier writes to these pages. If they were not registered, others that have been moved into their
  // mappings may look unwritten too.
  bool watch(Pages pages, Pins pins);
  // Writes become as fast as before.
  void unwatch(Pages pages) const;
  // For all pages. It leaves no trace in the process.
  void stop();
  // The same in a forked child, whose open files would keep the parent's pages from ever being given back.
  void leave_to_parent();

  // Since watch().
  [[nodiscard]] bool is_unwritten(Pages pages) const { return is_protected(pages) && is_ours(pages); }
  // Its two halves, for that order only. Several threads may share the first, which takes the time.
  [[nodiscard]] bool is_protected(Pages pages) const;
  [[nodiscard]] bool is_ours(Pages pages) const;
  // Several times as fast, but it may be wrong either way about pages that are not in memory.
  [[nodiscard]] bool seems_written(Pages pages) const;

 private:
  struct File {
    int descriptor = -1;
    std::uint64_t inode = 0;

    // -1 if the program has closed it, and perhaps opened something else under its number.
    [[nodiscard]] int get() const;
  };

  const char* start(Pins pins);
  [[nodiscard]] bool has_rival() const;

  // The system's lock on the mappings is taken in the same way, but its waiters sleep, which takes longer than a check.
  mutable std::shared_mutex gate_;
  File faults_, pagemap_;
};

}  // namespace gpublas::os
