// A host's threads wait for each other all the time, so one that shares its core holds up the whole call.
#pragma once

#include <optional>

#include "core/call.h"
#include "host/gate.h"
#include "host/idle_threads.h"

namespace gpublas::route {

// From this weight OpenBLAS threads a product, and makes other such calls queue with their buffers in hand.
inline constexpr double kQueuesInHost = (1 << 19) + 1;

// For the length of a call on its host: idle threads, ours and other hosts', leave their cores.
class SharingCores {
 public:
  SharingCores(const CallHead& call, double call_weight) {
    if (call_weight >= kQueuesInHost) begin(call);
  }

 private:
  void begin(const CallHead& call);

  std::optional<host::IdleThreadsAsleep> asleep_;
  std::optional<host::SerialCall> serial_;
};

}  // namespace gpublas::route
