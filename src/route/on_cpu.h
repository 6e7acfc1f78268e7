// The CPU path: the host BLAS where it serves, else the built-in kernels.
#pragma once

#include "cpu/builtin.h"
#include "host/discovery.h"
#include "route/decision.h"

namespace gpublas::route {

inline Place cpu_place(const Call& call) { return host::host_blas().serves(call) ? Place::host : Place::builtin; }

inline Place run_on_cpu(const Call& call) {
  const host::HostBlas& blas = host::host_blas();
  if (!blas.serves(call)) {
    cpu::run(call);
    return Place::builtin;
  }
  blas.run(call);
  return Place::host;
}

}  // namespace gpublas::route
