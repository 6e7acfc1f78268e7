// The host's threads fall asleep during a call on the GPU, and its next call must wake them. No timing shows that as
// the GPU's doing. So after a call that belongs on the host, the calls in a row that would gain must first add up to as
// much.
#pragma once

#include <algorithm>
#include <atomic>

#include "route/decision.h"

namespace gpublas::route {

// Any thread may use it. An update that is lost to a race does no harm.
class HostAwake {
 public:
  // What becomes of a call that the router has placed for this reason, and that would save so much on the GPU.
  Reason review(Reason reason, double saving) {
    constexpr double kWakeSeconds = 200e-6;
    if (reason != Reason::gpu_faster) {
      unpaid_ = chooses_gpu(reason) ? 0 : kWakeSeconds;
      return reason;
    }
    unpaid_ = std::max(unpaid_ - saving, 0.0);
    return unpaid_ > 0 ? Reason::cpu_faster : reason;
  }

 private:
  std::atomic<double> unpaid_{0};
};

}  // namespace gpublas::route
