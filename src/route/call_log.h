// GPUBLAS_LOG.
#pragma once

#include "core/call.h"
#include "route/decision.h"

namespace gpublas::route {

struct Served {
  Index calls;  // more than one for a batch
  Place place;
  Reason reason;
  double seconds;
  Index bytes_up;
  Index bytes_down;
};

// Prints a line now, or adds the call to the summary printed at exit, as the setting asks.
void log_call(const Call& call, const Served& served);

// Says that calls of this exported name go straight to the library.
void log_passed_through(const char* name, const host::HostBlas& library);

}  // namespace gpublas::route
