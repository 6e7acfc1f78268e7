// The CPU path: the host BLAS where it serves, else the built-in kernels.
#pragma once

#include "core/settings.h"
#include "cpu/builtin.h"
#include "host/discovery.h"
#include "host/gate.h"
#include "host/lapack.h"
#include "route/decision.h"

namespace gpublas::route {

// OpenBLAS leaves most reductions on one thread, and sums them in the working precision. Those that it does share out
// are left to it, since two teams of threads slow each other; but not so many floats that the rounding errors add up.
inline bool is_long_reduction(const Call& call) {
  constexpr Index kLongBytes = 1 << 20;
  if (!call.is_reduction() || call.a.bytes() < kLongBytes) return false;
  if (is_double(call.precision)) return call.routine == Routine::nrm2 || call.routine >= Routine::iamax;
  return call.routine != Routine::asum || call.a.bytes() >= 32 * kLongBytes;
}

inline bool suits_host(const Call& call, const host::HostBlas& blas) {
  return blas.serves(call) && !is_long_reduction(call);
}

inline Place cpu_place(const Call& call) {
  if (is_lapack(call.routine)) return Place::host;
  return suits_host(call, host::host_blas(call.family)) && host::Visit::is_open() ? Place::host : Place::builtin;
}

// From this weight OpenBLAS threads a product, and makes other such calls queue with their buffers in hand.
inline constexpr double kQueuesInHost = (1 << 19) + 1;

// The built-in kernels stand in while the host is full or another thread forks, unless that must not change the bits.
inline Place run_on_cpu(const Call& call) {
  if (is_lapack(call.routine)) return host::run_lapack(call), Place::host;
  const host::HostBlas& blas = host::host_blas(call.family);
  if (suits_host(call, blas)) {
    if (const host::Visit visit; visit.admitted()) {
      const host::Seat seat(weight(call) >= kQueuesInHost && blas.is_openblas());
      if (seat.exists()) return blas.run(call), Place::host;
    }
    if (settings().reproducible && host::visit_when_open([&] { blas.run(call); })) return Place::host;
  }
  cpu::run(call);
  return Place::builtin;
}

}  // namespace gpublas::route
