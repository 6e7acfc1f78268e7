// Small calls are not routed. Most go to the host's function of the same name, with their arguments as they came.
// Where an operand could be in GPU memory, or in a promised array, their operands are inspected first.
#pragma once

#include <atomic>

#include "host/binding.h"
#include "route/log/sampling.h"
#include "route/on_cpu.h"

namespace gpublas::route {

// Limits on weight(). Both are zero until the settings are known, and whenever they ask for every call to be looked at.
inline constinit std::atomic<double> unrouted_below{0};
inline constinit std::atomic<double> forwarded_below{0};

// Sets those from the settings and the mode.
void update_shortcuts();
// After a promise or a load, which may be the CUDA driver's. The next call updates them. It takes no lock.
void close_shortcuts() noexcept;

inline bool skips_routing(double call_weight) { return call_weight < unrouted_below.load(std::memory_order_relaxed); }

// The way that a call takes. If it takes neither shortcut, it is routed as a call of this weight.
struct Path {
  double weight = 0;
  bool is_unrouted = false;
  bool is_sampled = false;
};

bool must_inspect();
// Ends the promises that the call would break. A call on GPU memory is never small, since the CPU cannot run it.
Path inspect(const Call& call, double call_weight);
Path inspect(const SolverFacts& call, double call_weight);

Path path_of(const auto& call, double call_weight) {
  const Path plain{call_weight, skips_routing(call_weight), is_sampled(call_weight)};
  return plain.is_unrouted || plain.is_sampled ? plain : inspect(call, call_weight);
}

// The function that the entry point may now call, or null if it must dispatch().
inline void* forward(const Call& call, const host::Binding& binding) {
  void* host_function = binding.host_function.load(std::memory_order_acquire);
  const bool is_free = weight(call) < forwarded_below.load(std::memory_order_relaxed);
  if ((!is_free && (weight(call) >= kQueuesInHost || !is_sampled(weight(call)))) || host_function == nullptr)
    return nullptr;
  const bool is_taken = host::HostBlas::is_ordinary(call) || binding.host.load()->takes_as_called(call);
  if (!is_taken || is_long_reduction(call) || is_scattered_copy(call)) return nullptr;
  return is_free || goes_untimed(call.routine, call.precision, 0) ? host_function : nullptr;
}

// The entry point calls the host's function within a host::ActiveCall on this row, if there is one and the next says
// so.
inline Counters::Row* row_for_forwarding(const void* host_function) {
  return host_function != nullptr ? Counters::own_row() : nullptr;
}
inline bool counts_as_forwarded(Counters::Row& own, bool is_query) {
  if (!host::ActiveCall::is_open()) [[unlikely]]
    return false;
  if (!is_query) Counters::add_to_own(own, GPUBLAS_HOST_CALLS, 1);
  return true;
}

}  // namespace gpublas::route
