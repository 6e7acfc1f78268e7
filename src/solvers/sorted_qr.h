// The start of an SVD or of least squares: A, or its adjoint if it is wide, as Q R.
//
// If A is graded, its longest rows and columns come first. Reflectors then keep each line's errors as small as the line
// (Cox and Higham, 1998), and all of the grading ends up in the rows of R.
#pragma once

#include "solvers/checked_steps.h"
#include "solvers/square_svd.h"

namespace gpublas::solvers {

class SortedQr {
  // Of the tall matrix. They are empty if nothing has moved, and come first since `qr` is made with them.
  std::vector<int> row_order_, col_order_;

 public:
  // Destroys `a`.
  SortedQr(Workspace& gpu, const DeviceMatrix& a, const Grading& grading);

  [[nodiscard]] Svd svd_of_r(Workspace& gpu, const Grading& grading) const;
  // The tall matrix's singular vectors, from R's. The first is as TallQr::lengthen, and the second works in place.
  [[nodiscard]] DeviceMatrix long_vectors(Workspace& gpu, const DeviceMatrix& u, Index count) const;
  [[nodiscard]] DeviceMatrix short_vectors(Workspace& gpu, const DeviceMatrix& v) const;
  // These move the rows of `b` into the order of A's rows, and back from that of A's columns.
  void sort_sides(Workspace& gpu, const DeviceMatrix& b) const;
  void unsort_solutions(Workspace& gpu, const DeviceMatrix& b) const;

  bool is_adjoint;
  TallQr qr;

 private:
  TallQr factorise(Workspace& gpu, const DeviceMatrix& a, const Grading& grading);
};

}  // namespace gpublas::solvers
