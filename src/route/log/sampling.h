// Timing a small call would take longer than the call. So for the summary most are only counted, on their usual way to
// the host, and now and then one is timed for them all.
#pragma once

#include <atomic>

#include "core/routine.h"
#include "host/gate.h"
#include "os/native.h"
#include "route/on_cpu.h"

namespace gpublas::route {

inline constexpr std::size_t kNames = kRoutines * kPrecisions;
constexpr std::size_t number_of_name(Routine routine, Precision precision) {
  return ordinal(routine) * kPrecisions + ordinal(precision);
}

// One thread writes it, and the summary reads it.
struct Sampler {
  struct Countdown {
    std::atomic<std::int16_t> left, from;
    std::atomic<float> seconds_each;
    std::atomic<Index> calls;
  };
  // A call that takes nanoseconds must not speak for one that takes microseconds.
  Countdown& countdown(std::size_t name, double call_weight) {
    return countdowns[call_weight < kQueuesInHost ? 0 : 1][name];
  }

  std::atomic<long> thread;  // 0 until it has had one
  std::array<std::array<Countdown, kNames>, 2> countdowns;
};

// A limit on weight(). Zero unless a summary is kept.
inline constinit std::atomic<double> sampled_below{0};
inline constinit thread_local Sampler* own_sampler = nullptr;

// In a routine of LAPACK that gpublas lacks.
inline constinit thread_local bool is_in_other_routine = false;

// One that a library makes on the way through a call of the program's. The summary has that call's time already.
inline bool is_inner_call() { return is_in_other_routine || host::ActiveCall::is_under_way(); }

inline bool is_sampled(double call_weight) {
  return os::kHasFastThreadLocals && call_weight < sampled_below.load(std::memory_order_relaxed);
}

// For a call that is sampled. If so, it has been counted or need not be.
inline bool goes_untimed(Routine routine, Precision precision, double call_weight) {
  if (is_inner_call()) return true;
  if (own_sampler == nullptr) return false;
  std::atomic<std::int16_t>& left = own_sampler->countdown(number_of_name(routine, precision), call_weight).left;
  const std::int16_t count = left.load(std::memory_order_relaxed);
  if (count == 0) return false;
  left.store(static_cast<std::int16_t>(count - 1), std::memory_order_relaxed);
  return true;
}

}  // namespace gpublas::route
