// The kernels that find the order of a pivoted QR factorisation. It is that of Cholesky's factorisation of A^H A with
// the largest remaining diagonal element next.
#pragma once

#include "gpu/kernels/peak.h"

namespace gpublas::gpu::kernels {

struct MeasureColumns {
  Array gram;
  List<double> remaining;  // the square of each column's length
  List<Peak> longest;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return gram.rows; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count row) const {
    remaining[row] = gram.load<Complex>(row, row).re;
    if (remaining[row] != 0) longest->offer(absolute(remaining[row]), row);
  }
};

// Takes the column that longest[0] names, and names the next in longest[1]. The last column of `panel` becomes the
// factor's; the others are those that have not been subtracted from `gram` yet.
struct TakeLongestColumn {
  Array gram, panel;
  List<double> remaining;
  List<Peak> longest;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return gram.rows; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count row) const {
    if (!longest->has_row()) return;
    const Count pivot = longest->row(), last = panel.cols - 1;
    Number<Complex> element = gram.load_as<Complex, double>(row, pivot);
    double square = gram.load_as<Complex, double>(pivot, pivot).re;
    GPUBLAS_UNROLLED
    for (Count col = 0; col < last; ++col) {
      const Number<Complex> of_pivot = panel.load_as<Complex, double>(pivot, col);
      element.add_product(panel.load_as<Complex, double>(row, col), -of_pivot.conjugated_if(true));
      square -= of_pivot.square();
    }
    element = element * Number<Complex>{1 / root(square)};
    panel.store<Complex>(row, last, element);
    remaining[row] = row == pivot ? 0 : remaining[row] - element.square();
    if (remaining[row] > 0) longest[1].offer(remaining[row], row);
  }
};

}  // namespace gpublas::gpu::kernels
