// The little that the engine needs from a GPU. One thread at a time calls it.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>

#include "core/call.h"
#include "gpu/profile.h"

namespace gpublas::gpu {

// Work on one queue runs in order. Between queues there is no order except through events.
// Two compute queues let one kernel fill the multiprocessors that another's last wave leaves idle.
enum class Queue : std::uint8_t { upload, compute, second_compute, download };
inline constexpr std::array kQueues{Queue::upload, Queue::compute, Queue::second_compute, Queue::download};

template <class T>
using PerQueue = std::array<T, kQueues.size()>;

inline constexpr int kEventsPerQueue = 64;

struct Event {
  Queue queue;
  int number;
};

// Holds its text in place, so that reporting a failure cannot fail for want of memory.
class DeviceError : public std::exception {
 public:
  explicit DeviceError(const char* what, const char* detail = nullptr) {
    std::snprintf(text_.data(), text_.size(), detail != nullptr ? "%s: %s" : "%s", what, detail);
  }
  [[nodiscard]] const char* what() const noexcept override { return text_.data(); }

 private:
  std::array<char, 256> text_{};
};

// The program reset the GPU. Everything that the Device held is gone, but a new Device will work.
struct DeviceReset : DeviceError {
  using DeviceError::DeviceError;
};

// Every operation but leave() may throw DeviceError.
class Device {
 public:
  virtual ~Device() = default;

  // These bracket all other operations, and leave the thread's own CUDA state as they found it.
  virtual void enter() = 0;
  virtual void leave() noexcept = 0;

  // A link rate of 0 asks for it to be measured.
  virtual Profile profile() = 0;

  virtual Index free_memory() = 0;
  // Null if there is not that much.
  virtual std::byte* allocate(Index bytes) = 0;
  virtual void release(std::byte* memory) = 0;
  virtual std::byte* allocate_pinned(Index bytes) = 0;

  // These queue work and return at once. `pinned` has no gaps between its columns.
  virtual void upload(const Matrix& pinned, const Matrix& device) = 0;
  virtual void download(const Matrix& device, const Matrix& pinned) = 0;
  virtual void launch(Queue queue, const Call& call) = 0;
  virtual void record(Event event) = 0;
  virtual void wait(Queue queue, Event event) = 0;

  virtual bool reached(Event event) = 0;
  // Blocks until every queue is empty.
  virtual void drain() = 0;
};

class Entered {
 public:
  explicit Entered(Device& device) : device_(device) { device.enter(); }
  ~Entered() { device_.leave(); }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;

 private:
  Device& device_;
};

// Throws DeviceError, with the cause, if no GPU is usable. The build links one definition: CUDA's, none, or a test's.
std::unique_ptr<Device> open_device();

}  // namespace gpublas::gpu
