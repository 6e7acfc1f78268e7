// The service's end of a channel: one caller's streams, commands and memory. It serves one client and is never reused,
// so a client that was stopped and resumes cannot reach another's data.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "core/stopwatch.h"
#include "service/posix.h"
#include "service/validation.h"

namespace gpublas::service {

// One of the few cores on which the service may spin. It is empty if all are taken.
class SpareCore {
 public:
  static SpareCore take(std::atomic<int>& spare) {
    SpareCore core;
    core.spare_.reset(&spare);
    if (spare-- <= 0) core.spare_.reset();
    return core;
  }
  explicit operator bool() const { return spare_ != nullptr; }

 private:
  struct GiveBack {
    void operator()(std::atomic<int>* spare) const { ++*spare; }
  };
  std::unique_ptr<std::atomic<int>, GiveBack> spare_;
};

// What a channel may take of what all share.
struct Shares {
  std::function<Index()> spare_memory;  // on the GPU
  std::function<SpareCore()> take_core;
};

// With a spare core its thread polls for commands and for events, which is quickest. Without one it sleeps whenever it
// has queued all commands, and has the GPU itself report the events.
class Channel {
 public:
  // With a link rate of 0, it measures that. Throws DeviceError.
  Channel(std::unique_ptr<gpu::LocalDevice> device, double link);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  [[nodiscard]] const gpu::Profile& profile() const { return profile_; }
  [[nodiscard]] Index pinned_bytes() const { return std::ssize(mapping_.bytes()); }
  [[nodiscard]] Index device_bytes() const { return device_bytes_; }
  [[nodiscard]] double seconds_idle() const;

  // Once, before the profile goes to the client. If those are null or have closed, it begins new ones.
  void share(std::shared_ptr<SharedBlocks> others);
  [[nodiscard]] const std::shared_ptr<SharedBlocks>& shared_blocks() const { return shared_; }

  // The memory file, for the client. It comes with a lock, which lasts for as long as the client has it open or mapped.
  [[nodiscard]] Descriptor hand_over() const;
  // Blocks until that lock has gone, and then ends serve().
  void await_client_end();
  // Executes commands until the client ends or one fails. False if the GPU has a fault that no new channel would
  // escape.
  bool serve(const Shares& shares) noexcept;

  // Any thread may call these.
  void beat(int cpus_each) {
    control_.cpus_each = cpus_each;
    ++control_.heartbeat;
  }
  void end(const char* cause);

 private:
  struct Unreported {
    int event;
    std::uint32_t count;
  };

  void release_memory();
  void return_borrowed();
  void execute_all();
  void await_command();
  [[nodiscard]] bool has_unreported() const;
  // Tells the client of those that have been reached.
  void report_events();

  Index execute(const commands::FreeMemory& command);
  Index execute(const commands::Allocate& command);
  Index execute(const commands::Release& command);
  Index execute(const commands::LoadOwnKernels& command);
  Index execute(const commands::Drain& command);
  Index execute(const commands::Transfer& command);
  Index execute(const commands::Multiply& command);
  Index execute(const commands::ScratchFor& command);
  Index execute(const commands::RunStep& command);
  Index execute(const commands::RunKernel& command);
  Index execute(const commands::Record& command);
  Index execute(const commands::Wait& command);

  std::unique_ptr<gpu::LocalDevice> device_;
  gpu::Profile profile_;
  Descriptor file_;
  Mapping mapping_;
  Control& control_;
  const Shares* shares_ = nullptr;
  SpareCore core_;
  std::shared_ptr<SharedBlocks> shared_;
  Allocations allocations_;
  std::uint32_t executed_ = 0;
  gpu::PerQueue<std::uint32_t> events_{};
  gpu::PerQueue<std::vector<Unreported>> unreported_;
  bool has_own_kernels_ = false, is_sharing_ = false;
  std::atomic<bool> client_has_ended_{false};
  std::atomic<Index> device_bytes_{0};
  std::atomic<Stopwatch::Moment> idle_since_{Stopwatch::Moment::max()};
  std::once_flag has_ended_;
};

}  // namespace gpublas::service
