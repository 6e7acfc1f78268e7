// An input is watched between its calls before the GPU is started or sent anything for its sake. At first that is one
// page, so that a program that rewrites it all meets one slow page; and then all. No result depends on a trial.
#pragma once

#include <cstdint>
#include <vector>

#include "core/matrix.h"
#include "core/stopwatch.h"
#include "os/write_watch.h"

namespace gpublas::gpu {

class Trials {
 public:
  enum class Verdict : std::uint8_t { open, passed, failed };

  explicit Trials(const os::WriteWatch& watch) : watch_(watch) {}

  [[nodiscard]] bool empty() const { return trials_.empty(); }
  [[nodiscard]] bool includes(Range extent) const;
  // Many inputs come a few times only, and their trials must take a small share of the run.
  bool can_afford_another();
  void charge(double seconds) { credit_ = std::max(credit_ - seconds, -kMostCredit); }

  // Of admitted addresses. False if they cannot be watched.
  bool begin(Range extent);
  // At each later call. A verdict holds for all trials that overlap, and ends them.
  Verdict advance(Range extent);
  void end(Range addresses);

 private:
  struct Trial {
    Range extent;
    Range pages;  // that are protected
    std::size_t hash_of_ends;
  };

  void end_if(auto is_to_end);

  static constexpr double kMostCredit = 5e-3;

  const os::WriteWatch& watch_;
  std::vector<Trial> trials_;    // oldest first
  double credit_ = kMostCredit;  // seconds
  Stopwatch since_credited_;
};

}  // namespace gpublas::gpu
