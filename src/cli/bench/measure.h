// Timing one peer on every case, in a process of its own, so that peers share no threads, settings or GPU memory.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/bench/peer.h"
#include "cli/problems/case.h"

namespace gpublas::bench {

struct Timing {
  double seconds = 0;  // 0 if the peer did not run the case
  bool right = false;
  double error = 0;  // see Accuracy
  std::array<char, 32> note{};
};

struct Results {
  enum class Status : std::uint8_t { crashed, absent, complete };

  Status status = Status::crashed;
  std::string text;  // the peer's description, or why it is absent or crashed
  std::vector<Timing> timings;
};

// Shows progress on stderr.
Results measure(const Variant& variant, const std::vector<Case>& cases, double seconds_per_case);

}  // namespace gpublas::bench
