// Runs whole calls on one device: plans them within the memory to be had, and accounts for what a failure leaves.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/call.h"
#include "core/settings.h"
#include "gpu/device.h"
#include "gpu/engine/pipeline.h"
#include "gpu/planners/planner.h"

namespace gpublas::gpu {

// Computes a call on the CPU. It must not fail.
using Fallback = void (*)(const Call&);

struct Outcome {
  enum class Kind : std::uint8_t {
    done,
    no_memory,  // nothing was written
    reset,      // nothing was written, and this Executor is of no more use
    failed,     // the fallback finished the call
    broken,     // the same, and the device is of no more use
  };
  Kind kind = Kind::done;
  std::optional<DeviceError> cause{};
};

// One thread at a time may use it.
class Executor {
 public:
  // Throws DeviceError or std::bad_alloc.
  Executor(std::unique_ptr<Device> device, int threads, MemoryCap cap);
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  [[nodiscard]] const Resources& resources() const { return resources_; }

  Outcome run(const Call& call, Fallback fallback) noexcept;

 private:
  std::optional<Plan> plan_and_allocate(const Call& call, std::vector<std::byte>& partials);
  void release_memory();
  bool recover() noexcept;

  std::unique_ptr<Device> device_;
  Resources resources_;
  std::unique_ptr<Machinery> machinery_;
  std::byte* memory_ = nullptr;  // kept between calls
  Index memory_bytes_ = 0;
};

}  // namespace gpublas::gpu
