#pragma once

#include "core/call.h"

namespace gpublas::cpu {

// trmm and trsm.
void run_triangular(const Call& call);

}  // namespace gpublas::cpu
