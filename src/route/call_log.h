// GPUBLAS_LOG.
#pragma once

#include "core/call.h"
#include "route/decision.h"

namespace gpublas::route {

// Prints a line now, or adds the call, or a batch of `count` like it, to the summary printed at exit, as the setting
// asks.
void log_call(const Call& call, Index count, Place place, Reason reason, double seconds);

}  // namespace gpublas::route
