// The host's threads fall asleep during a call on the GPU, and its next call must wake them. That takes as long as a
// short call does, so short calls are best served in runs on one side.
#pragma once

#include <algorithm>
#include <atomic>

#include "route/decision.h"

namespace gpublas::route {

// Any thread may use it. An update that is lost to a race does no harm.
class HostAwake {
 public:
  // What becomes of a call that was placed for this reason, and would save so much on the GPU if the host were awake.
  // The side changes once the calls in a row would have paid for that.
  Reason review(Reason reason, double saving) {
    if (reason != Reason::gpu_faster && reason != Reason::cpu_faster) {
      credit_ = 0;
      is_awake_ = !chooses_gpu(reason);
      return reason;
    }
    const double credit = std::clamp(credit_ + saving, 0.0, kWakeSeconds);
    credit_ = credit;
    if (credit == 0 || credit == kWakeSeconds) is_awake_ = credit == 0;
    return is_awake_ ? Reason::cpu_faster : Reason::gpu_faster;
  }

  // For a short call whose place on the GPU rests on timings of a cold host. It joins another's trial of the CPU, which
  // would otherwise find the host cold again.
  Reason escort(Reason reason) {
    constexpr int kMostEscorts = 8;
    if (reason == Reason::cpu_trial) escorts_left_ = kMostEscorts;
    if (reason != Reason::gpu_faster || escorts_left_ <= 0) return reason;
    --escorts_left_;
    return Reason::cpu_trial;
  }

 private:
  static constexpr double kWakeSeconds = 300e-6;

  std::atomic<double> credit_{0};
  std::atomic<bool> is_awake_{false};
  std::atomic<int> escorts_left_{0};
};

}  // namespace gpublas::route
