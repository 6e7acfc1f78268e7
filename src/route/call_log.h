// GPUBLAS_LOG.
#pragma once

#include "route/shared_gpu/offer.h"

namespace gpublas::route {

struct Served {
  Index calls;  // more than one for a batch
  Place place;
  shared_gpu::Result result;
  double seconds;
};

// Prints a line now, or adds the call to the summary printed at exit, as the setting asks.
void log_call(const Call& call, const Served& served);
void log_call(const SolverCall& call, const Served& served);

// Says that calls of this exported name go straight to the library.
void log_passed_through(const char* name, const host::HostBlas& library);

}  // namespace gpublas::route
