// The process's GPUs: opened at the first need, and again after a fork or the loss of the service. They are reached by
// channels, each with its own streams and memory, and used by one caller at a time. The first has all the GPUs and
// large staging memory. The others are opened for threads that call at once, and have one GPU each.
#pragma once

#include <optional>

#include "gpu/executor.h"
#include "os/threads.h"
#include "route/shared_gpu/channel_queue.h"
#include "route/shared_gpu/cuda_site.h"

namespace gpublas::route::shared_gpu {

inline constexpr Claim kFirstChannel{.channel = 0};

// Whether the machine has a GPU that this process may use. It never loads CUDA, and does not depend on whether the GPU
// has been started, is busy or has failed.
bool is_gpu_present();
// Waits for the GPUs to start, and says whether they can be used.
bool start();
// Whether they have been started at some time; and whether a call would now find them so.
bool started();
bool is_ready();
// As await_service(), but a failure puts the GPUs out of use.
bool has_service_within(double seconds);
// Why the GPUs are out of use for good, or null if they are not.
const char* why_unusable();
// Puts them out of use if that can be foreseen without starting the driver.
void rule_out_if_hopeless();
// For what any thread may read without a lease. Null before the start.
const gpu::Executor* started_executor();

// Those that have been opened are among the first so many.
int channels_opened();

// The sole use of a channel, for as long as it lasts. It is empty if the GPUs are out of use, if the wait would be too
// long, or if this thread has one already: the host may call us while it finishes a failed call.
class Lease {
 public:
  // Starts the GPUs if need be, but only a claim without a limit on its patience waits for the service to start.
  // Calls that differ in `kind_of_use` may take different paths through cuBLAS.
  explicit Lease(const Claim& claim, std::size_t kind_of_use = 0);
  // What the GPUs hold is given back even after failures have put them out of use.
  struct ToGiveBack {
    int channel = 0;
  };
  explicit Lease(ToGiveBack purpose);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  explicit operator bool() const { return gpus_ != nullptr; }
  gpu::Executor& operator*() const { return *gpus_; }
  gpu::Executor* operator->() const { return gpus_; }
  [[nodiscard]] int channel() const { return channel_.value_or(0); }

  // Follows each call. Several failures in a row put the GPUs out of use for good.
  void note_outcome(const std::optional<gpu::DeviceError>& failure) const;

 private:
  bool wait(const Claim& claim);

  std::optional<os::CallerShielded> shielded_;
  std::optional<int> channel_;
  gpu::Executor* gpus_ = nullptr;
  std::optional<std::size_t> kind_of_use_;
};

// The service polls for a moment after a call. This ends that, for a host whose threads need every core.
void let_service_sleep();
// Has the channels that nobody is using give back their working memory. False if they had none.
bool release_memory_of_idle_channels();

}  // namespace gpublas::route::shared_gpu
