// The orthogonal factor Q of A = Q H, where H is Hermitian and semidefinite.
#pragma once

#include "solvers/workspace.h"

namespace gpublas::solvers {

// For a square `a` whose 1-norm is about 1. Singular values below a rounding error of the largest, over `span`, become
// anything from 0 to 1, and all others 1. The two spare matrices have its shape. The result is not checked.
DeviceMatrix polar_factor(Workspace& gpu, const DeviceMatrix& a, double span, const DeviceMatrix& spare,
                          const DeviceMatrix& other_spare);

}  // namespace gpublas::solvers
