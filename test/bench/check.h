#pragma once

#include "core/call.h"

namespace gpublas::bench {

// Whether the output is that of one run on a Problem's operands. It costs a pass over them, not another product:
// all of the output is checked for gemm and Level 1, and a thousand elements for the other routines.
bool output_is_right(const Call& call);

}  // namespace gpublas::bench
