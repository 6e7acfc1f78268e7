// The time that reuse may yet cost: a small share of the run, and what it saves. So a program whose copies never repay
// loses only that share.
#pragma once

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/stopwatch.h"

namespace gpublas::gpu {

// Any thread may use it.
class Budget {
 public:
  // Says whether any is left.
  bool add(double seconds) {
    const std::lock_guard guard(lock_);
    seconds_ = std::min(kMostSeconds, seconds_ + kShareOfRun * std::exchange(since_, {}).seconds()) + seconds;
    return seconds_ > 0;
  }
  bool is_left() { return add(0); }

 private:
  static constexpr double kShareOfRun = 0.01, kMostSeconds = 5e-3;

  std::mutex lock_;
  double seconds_ = kMostSeconds;
  Stopwatch since_;
};

}  // namespace gpublas::gpu
