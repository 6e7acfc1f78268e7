// The totals behind the summary. They lie in memory that a process shares with its descendants, since a pool's workers
// end without running exit handlers.
#pragma once

#include "core/stopwatch.h"
#include "route/log/other_lapack.h"
#include "route/log/sampling.h"
#include "solvers/report.h"

namespace gpublas::route {

// The report at exit empties the tally, for processes that outlive this one.
enum class Reading : std::uint8_t { keeps, empties };

template <class T>
T read(std::atomic<T>& value, Reading reading, T empty = {}) {
  return reading == Reading::empties ? value.exchange(empty) : value.load();
}

// All zeros at first. Any thread of any process may use it.
struct Tally {
  struct Total {
    std::atomic<Index> calls;
    std::atomic<double> seconds;
    std::atomic<Index> bytes_up, bytes_down;
  };
  struct Remark {
    std::atomic<std::size_t> hash;  // 0 while it is free
    std::atomic<bool> is_complete;
    std::array<char, 960> text;
  };

  // Null if there is no memory. The first use finds an ancestor's, or makes one that this process will report.
  static Tally* open();
  // Null before that.
  static Tally* opened();

  Total& total(std::size_t name, Place place, Reason reason) {
    return totals[(name * kPlaces + ordinal(place)) * kReasons + ordinal(reason)];
  }
  // Each text is kept once.
  void remark(std::string_view text);
  // Counts this process, if it has not been.
  void sign_in();
  // Null if living threads have them all.
  Sampler* sampler_of_this_thread();
  // Whether this process is to report as it exits: it has made the tally, or outlives the one that did.
  [[nodiscard]] bool is_to_report() const;

  // The time during which at least one thread is inside a call.
  void enter();
  void leave();
  double seconds_inside(Reading reading);

  std::atomic<bool> is_reported;
  std::atomic<long> owner;  // 0 once it has reported
  std::atomic<Stopwatch::Moment> began;
  std::atomic<int> processes;
  std::atomic<int> threads_inside;
  std::atomic<Stopwatch::Moment::rep> ticks_inside;
  std::atomic<double> saving_by_reuse;
  std::array<Total, kNames * kPlaces * kReasons> totals;
  std::array<Total, kOtherRoutines> others;
  std::array<std::array<std::atomic<Index>, solvers::kCheckNames.size()>, kNames> rejections;
  std::array<Remark, 256> remarks;
  std::atomic<std::size_t> samplers_taken;
  std::array<Sampler, 1024> samplers;
};

}  // namespace gpublas::route
