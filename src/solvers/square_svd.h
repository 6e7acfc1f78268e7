// A = U diag(s) V^H, for a square A on the device.
#pragma once

#include <vector>

#include "solvers/grading.h"

namespace gpublas::solvers {

struct Svd {
  DeviceMatrix u, v;
  std::vector<double> s;  // descending
};

// Destroys `a`. The vectors are found even for a caller that wants none, since they are what proves the values.
// `grading` is that of the matrix from which `a` came. If that is graded, only the columns of `a` may be, longest
// first.
Svd square_svd(Workspace& gpu, const DeviceMatrix& a, const Grading& grading);

}  // namespace gpublas::solvers
