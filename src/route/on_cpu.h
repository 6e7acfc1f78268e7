// The CPU path: the host BLAS where it serves, else the built-in kernels.
#pragma once

#include "cpu/builtin.h"
#include "host/discovery.h"
#include "route/decision.h"

namespace gpublas::route {

// OpenBLAS leaves most reductions on one thread, and sums them in the working precision.
inline bool is_long_reduction(const Call& call) {
  constexpr Index kLongBytes = 1 << 20;
  return call.is_reduction() && call.a.bytes() >= kLongBytes;
}

[[gnu::always_inline]] inline Place cpu_place(const Call& call, const host::HostBlas& blas = host::host_blas()) {
  return blas.serves(call) && !is_long_reduction(call) ? Place::host : Place::builtin;
}

[[gnu::always_inline]] inline Place run_on_cpu(const Call& call) {
  const host::HostBlas& blas = host::host_blas();
  const Place place = cpu_place(call, blas);
  place == Place::host ? blas.run(call) : cpu::run(call);
  return place;
}

}  // namespace gpublas::route
