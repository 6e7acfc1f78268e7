// The totals behind the summary. They lie in memory that a process shares with its descendants and the other ranks,
// since a pool's workers, and processes that are killed, end without running exit handlers.
#pragma once

#include <utility>
#include <vector>

#include "core/stopwatch.h"
#include "route/log/critical_path.h"
#include "route/log/other_lapack.h"
#include "route/log/sampling.h"
#include "route/log/sizes.h"
#include "solvers/report.h"

namespace gpublas::route {

// The report at exit empties the tally, for processes that outlive this one.
enum class Reading : std::uint8_t { keeps, empties };

template <class T>
T read(std::atomic<T>& value, Reading reading, T empty = {}) {
  return reading == Reading::empties ? value.exchange(empty) : value.load();
}

// The geometric mean of each size, with calls weighted by their time.
struct TypicalSizes {
  void add(const Sizes& sizes, double seconds);
  [[nodiscard]] std::vector<Size> of(Routine routine, Reading reading);

  std::atomic<double> weight;
  std::array<std::atomic<double>, Sizes::kMost> logarithms;
};

// All zeros at first. Any thread of any process may use it.
struct Tally {
  static constexpr std::size_t kMostThreads = 1024;

  struct Total {
    std::atomic<Index> calls;
    std::atomic<double> seconds;
    std::atomic<Index> bytes_up, bytes_down;
    TypicalSizes typical;
  };
  struct Remark {
    // Says whether it has this text, which it takes if it is free.
    bool take(std::string_view wanted);

    std::atomic<std::size_t> hash;  // 0 while it is free
    std::atomic<bool> is_complete;
    std::array<char, 960> text;
  };

  // A timed call that has not returned, and never will if its process is killed.
  struct OpenCall {
    [[nodiscard]] double seconds() const;

    std::atomic<bool> exists;
    std::atomic<Stopwatch::Moment> began, last_seen;
    std::atomic<double> inside, within_reach;  // its thread's sums on the critical paths
  };

  // Null if there is no memory. The first use finds an ancestor's. Otherwise this process is an owner: of another
  // rank's, or of a new one.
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
  [[nodiscard]] bool is_owned_here() const;
  // Ends this process's ownership, and says whether it is to report: a summary is wanted, and no owner is left.
  bool leave_as_last();
  // What this process knows of it.
  void note_state_of_gpu();

  // Around a call of this thread's that is timed.
  void enter();
  void leave();
  // In their place, after a call that is too short to sleep in.
  void catch_up();
  void add_call(double seconds, bool is_within_reach);
  // A killed thread cannot say when its call ended. So an open call counts up to the last time that this found its
  // thread alive.
  void watch_open_calls();
  // Puts them all on the critical paths, and returns their number and time.
  std::pair<int, double> count_open_calls(Reading reading);
  // The time on the critical path in calls, and in those that a GPU could take.
  double seconds_inside(Reading reading);
  double seconds_within_reach(Reading reading);

  std::atomic<bool> wants_report, is_being_reported, was_reported;
  std::atomic<std::size_t> owners_taken;
  std::array<std::atomic<long>, 1024> owners;  // 0 for one that has left
  std::atomic<Stopwatch::Moment> began;
  std::atomic<int> processes;
  CriticalPath inside, within_reach;
  std::atomic<bool> has_started_gpu;
  // By one process. They include what is no call, such as a promise.
  std::atomic<Index> most_bytes_up, most_bytes_down;
  Remark why_no_gpu;
  std::array<Total, kNames * kPlaces * kReasons> totals;
  std::array<Total, kOtherRoutines> others;
  std::array<std::array<std::atomic<Index>, solvers::kCheckNames.size()>, kNames> rejections;
  std::array<Remark, 256> remarks;
  std::atomic<std::size_t> samplers_taken;
  std::array<Sampler, kMostThreads> samplers;
  std::array<OpenCall, kMostThreads> open_calls;  // of the samplers' threads
};

}  // namespace gpublas::route
