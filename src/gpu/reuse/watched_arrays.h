// The arrays of which an executor has spare copies, and the proof that each is as it was when it was copied.
#pragma once

#include <list>
#include <mutex>
#include <span>
#include <string>

#include "gpu/executor.h"
#include "gpu/reuse/regulars.h"
#include "gpu/reuse/trials.h"
#include "os/write_watch.h"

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
  // Stops watching the arrays whose copies the executor has given up.
  void tidy(Executor& executor) noexcept;
  // In a forked child, whose open files would keep the parent's pages from ever being given back.
  void leave_to_parent() { watch_.stop(); }

 private:
  struct Array {
    Range addresses;
    Range pages;  // the whole ones, which are watched
    // What lies before and after those. It shares its pages with other data, so it is compared instead.
    std::string head, tail;
    Index uses = 0;
    bool is_slow_to_check = false;
    bool is_stale = false;
  };
  using Place = std::list<Array>::iterator;

  Place holding(Range extent);
  void mark_stale();
  Trials::Verdict step_of_trial(Range extent, bool at_any_cost);
  bool add(Executor& executor, Range extent);
  bool is_unchanged(Array& array, Range extent, WorkerPool& pool);
  bool is_unwritten_by_threads(Range pages, WorkerPool& pool);
  void forget_if(Executor& executor, auto is_to_go);
  void forget_lost(Executor& executor);
  void stop_if_idle();

  Regulars& regulars_;
  std::mutex lock_;
  os::WriteWatch watch_;
  Trials trials_{watch_};  // they overlap no array
  std::list<Array> arrays_;
};

}  // namespace gpublas::gpu
