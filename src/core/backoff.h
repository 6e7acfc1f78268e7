// Waiting for the GPU on a core that others could use.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "core/stopwatch.h"

namespace gpublas {

// It yields at first. Later it sleeps, each time for a small share of the wait so far.
class Backoff {
 public:
  void pause() {
    constexpr double kShare = 1.0 / 16, kShortestSleep = 50e-6, kLongestSleep = 1e-3;
    if (!waiting_) waiting_.emplace();
    const double seconds = std::min(kShare * waiting_->seconds(), kLongestSleep);
    if (seconds < kShortestSleep) return std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  }
  void reset() { waiting_.reset(); }

 private:
  std::optional<Stopwatch> waiting_;
};

}  // namespace gpublas
