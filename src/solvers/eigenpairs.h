// A = Z diag(w) Z^H, for a symmetric or Hermitian A on the device.
#pragma once

#include <functional>

#include "solvers/workspace.h"

namespace gpublas::solvers {

struct Eigenpairs {
  DeviceMatrix w;  // ascending
  DeviceMatrix z;  // of no meaning unless vectors were wanted
};

// `load` gives the triangle `uplo` of A, which is then destroyed. It is called again for each further try.
Eigenpairs find_eigenpairs(Workspace& gpu, char uplo, bool wants_vectors, const std::function<DeviceMatrix()>& load);

}  // namespace gpublas::solvers
