// A reflector takes its sign from its column's leading element, which in a design of factors may be a rounding error.
// The other sign changes every later reflector, so no form can undo it.
#pragma once

#include "core/solver_call.h"

namespace gpublas::canonical {

// Whether, in what dqrdc2 or dqrls has left, each reflector within the rank has its sign beyond doubt.
bool has_clear_signs(const SolverCall& call);

}  // namespace gpublas::canonical
