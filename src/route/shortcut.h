// Small calls are not routed. Most go to the host's function of the same name, with their arguments as they came.
#pragma once

#include <atomic>

#include "host/link.h"
#include "route/on_cpu.h"

namespace gpublas::route {

// Weights. Both are zero until the settings are known, and whenever they ask for every call to be looked at.
inline constinit std::atomic<double> unrouted_below{0};
inline constinit std::atomic<double> forwarded_below{0};

// Sets those from the settings and the mode.
void update_shortcuts();

inline bool skips_routing(double call_weight) { return call_weight < unrouted_below.load(std::memory_order_relaxed); }

// The function that the entry point may now call through forward_or(), or null if it must dispatch().
inline void* forward(const Call& call, const host::Link& link) {
  void* host_function = link.host_function.load(std::memory_order_acquire);
  if (weight(call) >= forwarded_below.load(std::memory_order_relaxed) || host_function == nullptr) return nullptr;
  const bool is_taken = host::HostBlas::is_ordinary(call) || link.host.load()->takes_as_called(call);
  return is_taken && !is_long_reduction(call) && !is_scattered_copy(call) ? host_function : nullptr;
}

// Runs `on_host`, which calls `host_function`, if there is one and nothing stands in the way.
template <class OnHost, class Otherwise>
auto forward_or(const void* host_function, OnHost on_host, Otherwise otherwise) {
  if (Counters::Row* own = host_function != nullptr ? Counters::own_row() : nullptr) [[likely]] {
    const host::Visit visit(own);
    if (host::Visit::is_open()) [[likely]] {
      Counters::add_to_own(*own, GPUBLAS_HOST_CALLS, 1);
      return on_host();
    }
  }
  return otherwise();
}

}  // namespace gpublas::route
