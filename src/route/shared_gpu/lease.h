// The process's GPUs: started at the first need, and given up at a fork, at exit or after failures. They are reached by
// lanes, each with its own streams and memory, and used by one caller at a time. The first serves for everything; the
// others are opened when callers queue, and take BLAS calls on ordinary memory.
#pragma once

#include <optional>

#include "gpu/executor.h"
#include "os/threads.h"
#include "route/shared_gpu/caller_queue.h"
#include "route/shared_gpu/errand.h"

namespace gpublas::route::shared_gpu {

// One call can upload, one compute and one download.
inline constexpr int kLanes = 3;
// A library's constructor holds the loader's lock, and must not wait for ever for a thread that needs that lock.
inline constexpr double kPatienceWithLocks = 5;

// Whether the machine has a GPU that this process may use. It never starts CUDA, and does not depend on whether the GPU
// has been started, is busy or has failed.
bool is_gpu_present();
// Waits for the GPUs to start, and says whether they can be used.
bool start();
bool started();
bool is_starting();
// Begins an errand that may use them, if it can.
bool send_errand(errand::Work work);
// Why the GPUs are out of use for good, or null if they are not.
const char* why_unusable();
// Puts them out of use if that can be foreseen without starting the driver.
void rule_out_if_hopeless();
// For what any thread may read without a lease. Null before the start.
const gpu::Executor* started_executor();
// False where not even the driver may be asked a question.
bool may_ask_driver();

int lanes_in_use();
// The GPU memory of each lane but the first. 0 if there is none, or no other may be opened.
Index bytes_of_other_lanes();
bool may_open_lane();
// An errand.
void open_lane();

// The sole use of a lane, for as long as it lasts. It is empty if the GPUs are out of use, if the wait would be too
// long, or if this thread has one already: the host may call us while it finishes a failed call.
class Lease {
 public:
  // Starts the GPUs if need be. Calls that differ in `kind_of_use` may take different paths through cuBLAS.
  explicit Lease(const Claim& claim, std::size_t kind_of_use = 0);
  // What the GPUs hold is given back even after failures have put them out of use.
  struct ToGiveBack {
    int lane = 0;
  };
  explicit Lease(ToGiveBack purpose);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  explicit operator bool() const { return gpus_ != nullptr; }
  gpu::Executor& operator*() const { return *gpus_; }
  gpu::Executor* operator->() const { return gpus_; }
  [[nodiscard]] int lane() const { return lane_; }

  // Puts the GPUs out of use for good.
  static void give_up(const char* cause);

 private:
  bool wait(const Claim& claim);

  std::optional<os::CallerShielded> shielded_;
  int lane_ = 0;
  bool has_turn_ = false;
  gpu::Executor* gpus_ = nullptr;
  std::optional<std::size_t> kind_of_use_;
};

}  // namespace gpublas::route::shared_gpu
