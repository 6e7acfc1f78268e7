// The arrays of which an executor has copies that nobody has promised: spare ones, and those that the program has asked
// to keep. They share one watch on the pages, since a mapping can have no more.
#pragma once

#include <list>
#include <mutex>
#include <span>

#include "gpu/executor.h"
#include "gpu/reuse/kept_arrays.h"
#include "gpu/reuse/regulars.h"
#include "gpu/reuse/trials.h"

namespace gpublas::gpu {

// Any thread may use it. The executor must always be the same.
class WatchedArrays {
 public:
  explicit WatchedArrays(Regulars& regulars) : regulars_(regulars) {}

  // Whether an input is large enough to be worth it.
  static bool suits(const Matrix& input, const Grain& grain);

  // Takes a candidate through one step of its trial, and says whether it is a regular now. It waits for no other
  // thread.
  bool try_out(Range extent, bool at_any_cost) noexcept;
  void end_trials() noexcept;
  bool has_copy_of(const Matrix& input) noexcept;
  // Vouches to the executor for those inputs that have a true copy, or can be given one now.
  void vouch_for(Executor& executor, std::span<const Matrix> inputs) noexcept;
  // As Executor::promise, for an array that check_kept() is then asked about before each use. None may be kept at that
  // address yet.
  bool keep(Executor& executor, const Matrix& bytes) noexcept;
  void stop_keeping(const void* array) noexcept;
  void check_kept(Executor& executor, Range extent) noexcept;
  // Stops watching the arrays whose copies the executor has given up.
  void tidy(Executor& executor) noexcept;
  // In a forked child, whose open files would keep the parent's pages from ever being given back.
  void leave_to_parent() { watch_.stop(); }

 private:
  struct Array : WatchedBytes {
    Index uses = 0;
  };
  using Place = std::list<Array>::iterator;

  Place holding(Range extent);
  void mark_stale();
  Trials::Verdict step_of_trial(Range extent, bool at_any_cost);
  bool add(Executor& executor, Range extent);
  void forget_if(Executor& executor, auto is_to_go);
  void forget_lost(Executor& executor);
  void stop_if_idle();

  Regulars& regulars_;
  std::mutex lock_;
  os::WriteWatch watch_;
  // None of these three overlaps another.
  Trials trials_{watch_};
  KeptArrays kept_{watch_};
  std::list<Array> arrays_;
};

}  // namespace gpublas::gpu
