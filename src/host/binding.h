// One exported routine, as it serves the callers that would have been bound to one library's function.
#pragma once

#include <atomic>
#include <cstring>
#include <type_traits>
#include <utility>

#include "host/discovery.h"

namespace gpublas::host {

struct Binding {
  std::atomic<const void*> body{};  // where those callers' calls go; first, for the thunks
  const char* name = nullptr;       // the exported one
  void* original = nullptr;         // what they would have called without gpublas; null if nothing
  bool is_relinked = false;         // they are linked to gpublas as well
  bool is_below_dispatcher = false;

  // Null until the first call with work to do.
  std::atomic<const HostBlas*> host{};
  // The host's function that takes the body's very arguments, if it has one, and how that returns its value.
  std::atomic<void*> host_function{};
  std::atomic<Returns> returns{};

  // From the naming of a body, which is plain or ILP64.
  [[nodiscard]] Naming naming_of_call(Naming of_body) const {
    if (std::strncmp(name, "scipy_", std::strlen("scipy_")) != 0) return of_body;
    return is_ilp64(of_body) ? Naming::pypi_ilp64 : Naming::pypi;
  }

  // The host for this call. Sets those three.
  const HostBlas& host_for(const CallHead& call) {
    const HostBlas* known = host.load(std::memory_order_acquire);
    return known != nullptr ? *known : choose_host(call);
  }

  // Each option letter has a hidden length, after the other arguments.
  template <class Result, class... Arguments>
  Result call_host(void* function, Arguments... arguments) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return call_returning<Result>(function, returns.load(std::memory_order_relaxed), arguments..., (I * 0 + 1)...);
    }
    (std::make_index_sequence<(std::is_same_v<Arguments, const char*> + ...)>());
  }

 private:
  const HostBlas& choose_host(const CallHead& call);
};

}  // namespace gpublas::host
