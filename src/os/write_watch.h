// Asking the system whether pages have been changed. It takes no signal handler and no thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpublas::os {

// It watches whole pages. One thread at a time may use it, and a forked child only to stop().
class WriteWatch {
 public:
  WriteWatch() = default;
  ~WriteWatch() { stop(); }
  WriteWatch(const WriteWatch&) = delete;
  WriteWatch& operator=(const WriteWatch&) = delete;

  // Null if this system can watch pages.
  static const char* obstacle();
  static std::size_t page_bytes();

  // Whether all these bytes are private and anonymous, and nothing in the process could write past the page tables.
  // Pages that have been moved may look unwritten after this, so ask after those that are watched first.
  bool admit(std::uintptr_t begin, std::uintptr_t end);
  // Of admitted bytes.
  [[nodiscard]] bool watch(std::uintptr_t begin, std::uintptr_t end) const;
  // Since watch(). False in any doubt.
  [[nodiscard]] bool is_unwritten(std::uintptr_t begin, std::uintptr_t end) const {
    return is_protected(begin, end) && is_ours(begin, end);
  }
  // Its two halves, for that order only. Several threads may share the first, which takes the time.
  [[nodiscard]] bool is_protected(std::uintptr_t begin, std::uintptr_t end) const;
  [[nodiscard]] bool is_ours(std::uintptr_t begin, std::uintptr_t end) const;
  // Writes become as fast as before.
  void unwatch(std::uintptr_t begin, std::uintptr_t end) const;
  // For all pages. It leaves no trace in the process.
  void stop();

 private:
  struct File {
    int descriptor = -1;
    std::uint64_t inode = 0;
  };

  const char* start();

  File faults_, pagemap_;
};

}  // namespace gpublas::os
