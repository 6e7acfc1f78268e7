// The kernel that finds which columns of a triangle are negligible beside the columns that were kept before them.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// One step of Householder's QR factorisation that skips negligible columns. What remains of `column` lies between its
// diagonal and the row of the next reflector. If that is long enough, each thread reflects one later column.
struct ReflectUnlessNegligible {
  Array transposed;  // so that neighbouring threads read neighbouring elements
  List<int> kept;    // how many columns were kept before each; this step sets the next one's
  Count column;
  double least_square;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return transposed.rows - column; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count first = most(kept[column], 0), end = least(column + 1, transposed.cols), own = column + thread;
    double square = 0, product = 0;
    GPUBLAS_UNROLLED
    for (Count row = first; row < end; ++row) {
      square += at(row, column) * at(row, column);
      product += at(row, column) * at(row, own);
    }
    const bool is_kept = square > least_square;
    if (thread == 0) kept[column + 1] = static_cast<int>(first) + (is_kept ? 1 : 0);
    if (thread == 0 || !is_kept) return;

    // The first row becomes a row of R, which nobody needs.
    const double length = at(first, column) < 0 ? -root(square) : root(square);
    const double factor = (product + length * at(first, own)) / (square + length * at(first, column));
    constexpr int kAtOnce = 8;
    for (Count next = first + 1; next < end; next += kAtOnce) {
      // With no store between them, the loads are under way together.
      double reflected[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) {
        const Count row = least(next + i, end - 1);
        reflected[i] = at(row, own) - factor * at(row, column);
      }
      for (int i = 0; i < kAtOnce; ++i) {
        if (next + i < end) transposed.store_as<false, double>(own, next + i, {reflected[i]});
      }
    }
  }

  [[nodiscard]] GPUBLAS_ANYWHERE double at(Count row, Count col) const {
    return transposed.load_as<false, double>(col, row).re;  // NOLINT(readability-suspicious-call-argument)
  }
};

}  // namespace gpublas::gpu::kernels
