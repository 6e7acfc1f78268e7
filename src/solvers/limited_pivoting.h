// The pivoting of R's QR factorisation. The columns are taken in order. One of which less than `tol` of its length
// remains, beside those that were kept before it, is *aliased* and goes to the end. That stops when no row is left. R
// reads all of A for each column; we find the order from the triangle of a first QR factorisation.
#pragma once

#include <vector>

#include "solvers/workspace.h"

namespace gpublas::solvers {

struct LimitedPivots {
  std::vector<int> order;  // A's column for each of R's: the kept ones, those never looked at, and the aliased ones
  Index rank = 0;
  // For each aliased column, how many were kept before it.
  std::vector<int> kept_before;
};

// Destroys `a`, whose columns have length 1 or 0.
LimitedPivots find_limited_pivots(Workspace& gpu, const DeviceMatrix& a, double tol);

// Declines unless the host would make these very decisions, whatever its rounding errors. `factors` holds R in its
// upper triangle, and has the rows of A.
void confirm_pivots(Workspace& gpu, const DeviceMatrix& factors, const LimitedPivots& pivots, double tol);

// What is left of equal columns is rounding errors that are equal too. It would shrink at each step, until cuSOLVER's
// squares underflow. A rounding error of a column of length 1 on the diagonal, times these factors if given, parts
// them.
void part_equal_columns(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& factors = {});

}  // namespace gpublas::solvers
