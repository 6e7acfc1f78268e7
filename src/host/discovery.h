// Which library serves each family's CPU calls.
#pragma once

#include <atomic>

#include "host/host_blas.h"

namespace gpublas::host {

namespace detail {
inline constinit std::array<std::atomic<const HostBlas*>, kFamilies.size()> chosen{};
const HostBlas& choose(Family family);
}  // namespace detail

// Whether this thread is in the midst of loading and probing candidates.
bool is_searching();

// Null before the family's first call.
inline const HostBlas* known_host_blas(Family family) {
  return detail::chosen[ordinal(family)].load(std::memory_order_acquire);
}

// GPUBLAS_CPU_BLAS, else a BLAS already in the process, else an installed one, else one that serves no call. A family
// that finds no library with its own names shares the plain family's.
inline const HostBlas& host_blas(Family family) {
  const HostBlas* blas = known_host_blas(family);
  return blas != nullptr ? *blas : detail::choose(family);
}

}  // namespace gpublas::host
