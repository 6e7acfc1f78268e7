// The CPU path: the host BLAS where it serves, else the built-in kernels.
#pragma once

#include <utility>

#include "core/settings.h"
#include "cpu/builtin.h"
#include "host/discovery.h"
#include "host/gate.h"
#include "host/lapack.h"
#include "os/machine.h"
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

// Whether each element of one side is on a page of its own, as in a row of a large matrix.
inline bool is_scattered_copy(const Call& call) {
  constexpr Index kLong = 1024;
  return call.routine == Routine::copy && call.a.cols >= kLong &&
         std::max(call.a.ld, call.c.ld) * call.a.element_size >= os::kPage;
}

// NumPy transposes LAPACK's operands one row at a time, which on OpenBLAS's one thread takes ten times as long as the
// GPU's work. A few rows would not repay waking our threads.
inline bool continues_transposition(const Call& call) {
  constexpr int kRowsBefore = 64;
  thread_local const std::byte* next_row = nullptr;
  thread_local Index rows = 0;
  const std::byte* row = (call.a.ld > call.c.ld ? call.a : call.c).data;
  rows = std::exchange(next_row, row + call.a.element_size) == row ? rows + 1 : 0;
  return rows >= kRowsBefore;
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
  if (suits_host(call, blas) && !(is_scattered_copy(call) && continues_transposition(call))) {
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
