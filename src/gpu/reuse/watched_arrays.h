// The arrays of which an executor has spare copies, and the proof that each is as it was when it was copied.
#pragma once

#include <list>
#include <span>
#include <vector>

#include "gpu/executor.h"
#include "gpu/reuse/regulars.h"
#include "os/write_watch.h"

namespace gpublas::gpu {

// Only the thread that has the executor may use it.
class WatchedArrays {
 public:
  WatchedArrays(Executor& executor, Regulars& regulars) : executor_(executor), regulars_(regulars) {}

  // Whether an input is large enough to be worth it.
  static bool suits(const Matrix& input, const Grain& grain);

  // Vouches to the executor for those inputs that have a true copy, or can be given one now.
  void vouch_for(std::span<const Matrix> inputs) noexcept;
  // Stops watching the arrays whose copies the executor has given up.
  void tidy() noexcept;
  // In a forked child, whose open files would keep the parent's pages from ever being given back.
  void leave_to_parent() { watch_.stop(); }

 private:
  struct Array {
    Range addresses;
    Range pages;  // the whole ones, which are watched
    // What lies before and after those. It shares its pages with other data, so it is compared instead.
    std::vector<std::byte> head, tail;
    Index uses = 0;
    bool is_slow_to_check = false;
  };
  using Place = std::list<Array>::iterator;

  Place holding(Range extent);
  bool add(Range extent);
  bool is_unchanged(Array& array, Range extent);
  bool is_unwritten_by_threads(Range pages);
  void forget(const Array& array, bool demotes);

  Executor& executor_;
  Regulars& regulars_;
  os::WriteWatch watch_;
  std::list<Array> arrays_;
};

}  // namespace gpublas::gpu
