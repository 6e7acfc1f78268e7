// How much sooner a job would end if some of its calls took no time.
//
// Neither the sum of the calls says that, nor the time during which any thread is in one: of 16 threads that each spend
// a fifth of their time in calls, one nearly always is. So each thread adds up its own calls, and the largest sum
// counts. A thread that has slept may have been waiting for another's calls, so it catches up with the largest sum, by
// no more than it has slept. Processes that run one after another then add up, and those side by side do not.
#pragma once

#include <algorithm>
#include <atomic>

namespace gpublas::route {

template <class T>
void raise_to(std::atomic<T>& most, T value) {
  for (T known = most; known < value && !most.compare_exchange_weak(known, value);) continue;
}

// In each function, `own` is the calling thread's sum.
struct CriticalPath {
  void catch_up(double& own, double seconds_asleep) const {
    own = std::max(own, std::min(own + seconds_asleep, longest.load()));
  }
  void extend(double& own, double seconds) { raise_to(longest, own += seconds); }

  std::atomic<double> longest;
  std::atomic<double> reported;
};

}  // namespace gpublas::route
