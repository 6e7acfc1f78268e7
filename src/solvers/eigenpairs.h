// A = Z diag(w) Z^H, for a symmetric or Hermitian A on the device.
#pragma once

#include <functional>

#include "solvers/checks.h"

namespace gpublas::solvers {

struct Eigenpairs {
  DeviceMatrix w;  // ascending
  DeviceMatrix z;  // of no meaning unless vectors were wanted
};

// A triangle of A, and what the checks need to know of it.
struct Sketched {
  Sketched(Workspace& gpu, const DeviceMatrix& matrix, Band triangle);

  Factor a;
  DeviceMatrix probes, image;
  Sketch sketch;
};

// These are right to a rounding error of A's norm.
// `load` gives the triangle `uplo` of A, which is then destroyed. It is called again for each further try.
Eigenpairs find_eigenpairs(Workspace& gpu, char uplo, bool wants_vectors, const std::function<DeviceMatrix()>& load);
// The same for a caller that has loaded A for the first try.
Eigenpairs find_eigenpairs(Workspace& gpu, const Sketched& first, bool wants_vectors,
                           const std::function<DeviceMatrix()>& load);

}  // namespace gpublas::solvers
