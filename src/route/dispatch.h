// From a valid call with arithmetic to do, to its result.
#pragma once

#include <atomic>
#include <functional>

#include "core/call.h"
#include "core/counters.h"
#include "route/on_cpu.h"

namespace gpublas::route {

namespace detail {
// Calls below this many multiply-adds go straight to the CPU. Zero until the settings are known to allow that.
inline constinit std::atomic<double> shortcut_below{0};
void route_and_run(const Call& call);
// False if the batch is left to the caller, to run product by product.
bool route_batch(Index count, const std::function<Call(Index)>& call_at);

inline void count(Place place, Index calls = 1) {
  constexpr std::array<gpublas_counter_id, kPlaces> kIds{GPUBLAS_GPU_CALLS, GPUBLAS_HOST_CALLS, GPUBLAS_BUILTIN_CALLS};
  Counters::add(kIds[ordinal(place)], calls);
}
}  // namespace detail

[[gnu::always_inline]] inline void dispatch(const Call& call) {
  if (call.multiply_adds() < detail::shortcut_below.load(std::memory_order_relaxed)) [[likely]] {
    detail::count(run_on_cpu(call));
  } else {
    detail::route_and_run(call);
  }
}

// For a valid call that has an output, but no product to add to it.
void scale_output(const Call& call);

}  // namespace gpublas::route
