#pragma once

#include "core/solver_call.h"

namespace gpublas::problems {

// How far a LAPACK call's output is from explaining its input: a normwise backward error along a random vector, in
// units of rounding times the square root of the size. `before` is the same call on a copy of the input.
double residual(const SolverCall& before, const SolverCall& after);

// Far above what LAPACK gives, and far below TF32 or a wrong element.
inline constexpr double kMostResidual = 30;

}  // namespace gpublas::problems
