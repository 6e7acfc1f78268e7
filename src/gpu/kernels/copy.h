// The kernel that copies, fills, scales, transposes and rearranges.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// to = factor from, in a part of `to`, with a change of precision if they differ in that. With no `from`, to = factor.
struct Copy {
  Array from, to;
  Part part;
  double factor;
  double kept;        // unless it is 0, `to` times this is added
  double negligible;  // smaller elements of `from` count as zeros
  double ceiling;     // unless it is 0, so do those that are not below this
  bool transposed, conjugated;
  OptionalList<const int> row_order;  // if given, the row of `from` for each row of `to`
  OptionalList<const int> col_order;
  OptionalList<const double> row_factors;  // if given, one more factor for each row of `to`
  OptionalList<const double> col_factors;

  // Threads that run together cover a tile, so that a transposed source is read in whole cache lines too.
  [[nodiscard]] GPUBLAS_ANYWHERE Count tile_rows() const { return least(to.rows, 32); }
  [[nodiscard]] GPUBLAS_ANYWHERE Count tile_cols() const { return least(to.cols, 8); }
  [[nodiscard]] GPUBLAS_ANYWHERE Count tiles_down() const { return (to.rows + tile_rows() - 1) / tile_rows(); }
  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const {
    return tiles_down() * tile_rows() * ((to.cols + kTilesEach * tile_cols() - 1) / (kTilesEach * tile_cols())) *
           tile_cols();
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count tile = thread / (tile_rows() * tile_cols());
    const Count row = tile % tiles_down() * tile_rows() + thread % tile_rows();
    const Count first_col = tile / tiles_down() * kTilesEach * tile_cols() + thread / tile_rows() % tile_cols();
    if (row >= to.rows) return;
    const double of_row = row_factors.is_given() ? factor * row_factors[row] : factor;
    const Count end = least(to.cols, first_col + kTilesEach * tile_cols());
    for (Count col = first_col; col < end; col += tile_cols()) {
      if (row - col < part.lowest || row - col > part.highest) continue;
      const Count i = row_order.is_given() ? row_order[row] : row;
      const Count j = col_order.is_given() ? col_order[col] : col;
      Number<Complex> value{1};
      if (from.data != nullptr) value = from.load<Complex>(transposed ? j : i, transposed ? i : j);
      if (value.magnitude() < negligible || (ceiling > 0 && !(value.magnitude() < ceiling))) value = {};
      const double own = col_factors.is_given() ? of_row * col_factors[col] : of_row;
      value = {own * value.re, (conjugated ? -own : own) * value.im};
      if (kept != 0) value.add_product({kept}, to.load<Complex>(row, col));
      to.store<Complex>(row, col, value);
    }
  }

  // Side by side, for each thread: finding its place takes longer than copying an element.
  static constexpr Count kTilesEach = 8;
};

}  // namespace gpublas::gpu::kernels
