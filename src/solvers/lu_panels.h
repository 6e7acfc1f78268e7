// LU factorisation by panels of columns.
//
// cuSOLVER's getrf may never return once it meets a NaN, and it makes its own from finite input: by the reciprocal of a
// subnormal pivot, which some equal columns lead to, or by overflow. So it gets only panels in which neither can
// happen. A panel is in double precision, has nothing above a ceiling and is too narrow to grow from there out of
// range. Under it lie guard rows, a tiny multiple of the identity, which keep every pivot at least that large. They
// change nothing unless one of them becomes a pivot.
#pragma once

#include "solvers/workspace.h"

namespace gpublas::solvers {

class LuPanels {
 public:
  // Starts on the first panel, and leaves `a` unchanged. Only that panel's columns need to have arrived.
  LuPanels(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& pivots);

  // After this, a pivot up to width() beyond the last row says that the matrix is singular, or nearly so. Elements
  // above the ceiling have become zeros, which only a check can tell.
  void finish() const;

  static Index width(const Workspace& gpu) { return 4 * gpu.tile_edge(); }
  // An element grows by at most 1 + sqrt(2) for each column, so by 2^651 in a panel.
  static constexpr double kCeiling = 0x1p360;

 private:
  void factorise(Range panel) const;
  void eliminate(Range panel) const;

  Workspace& gpu_;
  DeviceMatrix a_, pivots_;
  DeviceMatrix guarded_, panel_pivots_, sources_, top_;
};

}  // namespace gpublas::solvers
