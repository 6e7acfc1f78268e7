// The kernels that apply the pivots of a panel to the other columns, all at once.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// The pivots of `count` columns name rows from 1. One that is beyond `rows` moves nothing.
struct TraceInterchanges {
  List<const int> pivots;
  Count count, rows;
  List<int> shifted_pivots;  // the same, plus `shift`
  int shift;
  // If given: for each of the first rows, the one that ends there; then, for each of those, the one that replaces it.
  OptionalList<int> sources;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return count; }

  [[nodiscard]] GPUBLAS_ANYWHERE int source_of(int row) const {
    constexpr int kAtOnce = 16;  // loads, which would otherwise take most of the time
    for (int end = static_cast<int>(count); end > 0; end -= kAtOnce) {
      int others[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) others[i] = pivots[end > i ? end - 1 - i : 0];
      for (int i = 0; i < kAtOnce; ++i) {
        const int step = end - 1 - i;
        const int other = step >= 0 && others[i] > step && others[i] <= static_cast<int>(rows) ? others[i] - 1 : step;
        row = row == step ? other : row == other ? step : row;
      }
    }
    return row;
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    shifted_pivots[thread] = pivots[thread] + shift;
    if (!sources.is_given()) return;
    const int source = source_of(static_cast<int>(thread));
    sources[thread] = source;
    sources[count + thread] = source_of(source);
  }
};

// Puts in `top` what the first rows of `a` become. A row from further down is always replaced by one of those first
// rows, which no thread writes.
struct InterchangeRows {
  Array a, top;
  List<const int> sources;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return top.rows * top.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % top.rows, col = thread / top.rows, source = sources[row];
    top.store<Complex>(row, col, a.load<Complex>(source, col));
    if (source >= top.rows) a.store<Complex>(source, col, a.load<Complex>(sources[top.rows + row], col));
  }
};

}  // namespace gpublas::gpu::kernels
