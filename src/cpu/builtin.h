// Our own CPU routines. They follow Netlib in every edge case, and finish even without memory or threads.
#pragma once

#include "core/call.h"

namespace gpublas::cpu {

void run_elementwise(const Call& call);
void run_reduction(const Call& call);
void run_level2(const Call& call);
void run_level3(const Call& call);

inline void run(const Call& call) {
  if (call.is_reduction()) return run_reduction(call);
  if (level(call.routine) == 1) return run_elementwise(call);
  if (level(call.routine) == 2) return run_level2(call);
  run_level3(call);
}

// c = beta c, in the part of c that the routine writes: all that is left of a call without a product to add.
// A zero beta does not read c, and a beta of one does not write it.
void scale_output(const Call& call);

}  // namespace gpublas::cpu
