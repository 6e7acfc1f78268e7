// The canonical form of a result, made in the caller's arrays after either side has run.
#pragma once

#include "core/solver_call.h"

namespace gpublas::canonical {

// For a call that has some Freedom. Says whether the other side would come to the same, up to rounding; that means
// nothing if the freedom is hidden. A call that has failed is left as it is.
bool put_in_form(const SolverCall& call) noexcept;

}  // namespace gpublas::canonical
