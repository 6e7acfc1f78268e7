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
  // In the end, a pivot up to width() beyond the last row says that the matrix is singular, or nearly so. Elements
  // above the ceiling have become zeros, which only a check can tell.
  LuPanels(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& pivots);

  // Factorises the first columns, and touches no others.
  void begin(Range first) const;
  // Brings the others up to date with that.
  void catch_up(Range first) const;
  // Factorises the next columns. The rows up to their end are then final.
  void advance(Range next) const { advance(next, a_.cols); }

  static Index width(const Workspace& gpu) { return 4 * gpu.tile_edge(); }
  // An element grows by at most 1 + sqrt(2) for each column, so by 2^651 in a panel.
  static constexpr double kCeiling = 0x1p360;

 private:
  void advance(Range next, Index cols) const;
  void factorise(Range panel) const;
  void interchange(Range panel, Range columns) const;
  void eliminate(Range done, Range columns) const;
  [[nodiscard]] int* sources_of(Range panel) const { return sources_.integers() + 2 * panel.begin; }

  Workspace& gpu_;
  DeviceMatrix a_, pivots_;
  DeviceMatrix guarded_, panel_pivots_, sources_, top_;
};

}  // namespace gpublas::solvers
