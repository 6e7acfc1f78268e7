// The process's GPUs: started at the first need, used by one caller at a time, and given up at a fork, at exit or after
// failures.
#pragma once

#include <optional>

#include "gpu/executor.h"
#include "os/threads.h"
#include "route/shared_gpu/caller_queue.h"

namespace gpublas::route::shared_gpu {

// Waits for the GPUs to start, and says whether they can be used.
bool start();
bool started();
bool is_starting();
// Why the GPUs are out of use for good, or null if they are not.
const char* why_unusable();
// For what any thread may read without a lease. Null before the start.
const gpu::Executor* started_executor();
// False where not even the driver may be asked a question.
bool may_ask_driver();

// The sole use of the GPUs, for as long as it lasts. It is empty if they are out of use, if the wait would be too
// long, or if this thread has one already: the host may call us while it finishes a failed call.
class Lease {
 public:
  // Starts the GPUs if need be. Calls that differ in `kind_of_use` may take different paths through cuBLAS.
  explicit Lease(const Claim& claim, std::size_t kind_of_use = 0);
  // What the GPUs hold is given back even after failures have put them out of use.
  struct ToGiveBack {};
  explicit Lease(ToGiveBack);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  explicit operator bool() const { return gpus_ != nullptr; }
  gpu::Executor& operator*() const { return *gpus_; }
  gpu::Executor* operator->() const { return gpus_; }

  // Puts the GPUs out of use for good.
  static void give_up(const char* cause);

 private:
  bool wait(const Claim& claim);

  std::optional<os::CallerShielded> shielded_;
  bool has_turn_ = false;
  gpu::Executor* gpus_ = nullptr;
  std::optional<std::size_t> kind_of_use_;
};

}  // namespace gpublas::route::shared_gpu
