// Small calls are not routed. Most go to the host's function of the same name, with their arguments as they came.
#pragma once

#include <atomic>

#include "route/on_cpu.h"

namespace gpublas::route {

// Weights. Both are zero until the settings are known, and whenever they ask for every call to be looked at.
inline constinit std::atomic<double> unrouted_below{0};
inline constinit std::atomic<double> forwarded_below{0};

// Sets those from the settings and the mode.
void update_shortcuts();

inline bool skips_routing(const Call& call) { return weight(call) < unrouted_below.load(std::memory_order_relaxed); }

// The function that the entry point may now call through forward_or(), or null if it must dispatch().
inline void* forward(const Call& call, host::Form form) {
  if (is_lapack(call.routine)) return skips_routing(call) ? host::lapack_twin(call) : nullptr;
  const host::HostBlas* blas = host::known_host_blas(call.family);
  if (weight(call) >= forwarded_below.load(std::memory_order_relaxed) || blas == nullptr) return nullptr;
  void* twin = blas->twin(form, call.routine, call.precision);
  return blas->takes_arguments_of(call) && !is_long_reduction(call) && !is_scattered_copy(call) ? twin : nullptr;
}

// Runs `on_host`, which calls `twin`, if there is one and nothing stands in the way.
template <class OnHost, class Otherwise>
auto forward_or(const void* twin, OnHost on_host, Otherwise otherwise) {
  if (Counters::Row* own = twin != nullptr ? Counters::own_row() : nullptr) [[likely]] {
    if (const host::Visit visit(own); visit.admitted()) [[likely]] {
      Counters::add_to_own(*own, GPUBLAS_HOST_CALLS, 1);
      return on_host();
    }
  }
  return otherwise();
}

}  // namespace gpublas::route
