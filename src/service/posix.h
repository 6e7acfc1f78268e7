// Descriptors, mappings and waits that two processes share.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <span>
#include <utility>

#include "gpu/device.h"
#include "os/threads.h"

namespace gpublas::service {

using gpu::DeviceError;

// A system call's result, unless it is negative.
auto checked(auto result, const char* what) {
  if (result < 0) throw DeviceError(what, std::strerror(errno));
  return result;
}

// The program's signals may interrupt any call that waits.
auto uninterrupted(auto call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  // A short name for the same file, however long its own is.
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(number_); }

 private:
  int number_ = -1;
};

// All of a file, shared. A forked child does not inherit it.
class Mapping {
 public:
  explicit Mapping(const Descriptor& file);
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  // For a file that is still empty. They are much faster to pin, to map and to free.
  void prefer_huge_pages() const;
  // In bulk, which is several times as fast as page by page.
  void populate() const;

 private:
  std::span<std::byte> bytes_;
};

// Like os::sleep_while() and os::wake_sleepers(), for a word in shared memory. It may return early.
void sleep_on_shared(os::Word& word, std::uint32_t value, double most_seconds);
void wake_on_shared(os::Word& word);

// Asks that this thread may run as soon as it wakes, also on a busy core.
void prefer_short_turns();

}  // namespace gpublas::service
