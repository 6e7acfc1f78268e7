// A = U diag(s) V^H, for a square A on the device.
#pragma once

#include <vector>

#include "solvers/workspace.h"

namespace gpublas::solvers {

struct Svd {
  DeviceMatrix u, v;
  std::vector<double> s;  // descending
};

// Destroys `a`. The vectors are found even for a caller that wants none, since they are what proves the values.
Svd square_svd(Workspace& gpu, const DeviceMatrix& a);

}  // namespace gpublas::solvers
