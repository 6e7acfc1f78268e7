// Which library serves this process's CPU calls.
#pragma once

#include <atomic>

#include "host/host_blas.h"

namespace gpublas::host {

namespace detail {
inline constinit std::atomic<const HostBlas*> chosen{nullptr};
const HostBlas& choose();
}  // namespace detail

// Leaves every later call to the built-in kernels.
void retire();

// Whether this thread is in the midst of loading and probing candidates.
bool is_searching();

// GPUBLAS_CPU_BLAS, else a BLAS already in the process, else an installed one, else one that serves no call.
inline const HostBlas& host_blas() {
  const HostBlas* blas = detail::chosen.load(std::memory_order_acquire);
  return blas != nullptr ? *blas : detail::choose();
}

}  // namespace gpublas::host
