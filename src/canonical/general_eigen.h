// The canonical form of what geev gives.
#pragma once

#include "core/solver_call.h"

namespace gpublas::canonical {

// Orders the values by falling modulus, then real part, then imaginary part; a real matrix's conjugate pairs stay
// together. LAPACK's real largest element leaves a vector only its sign to choose. Says what put_in_form() does.
bool order_and_orient(const SolverCall& call);

}  // namespace gpublas::canonical
