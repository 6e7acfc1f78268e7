// The kernel of Cholesky's factorisation with complete pivoting. Rows stay where they are until the end.
#pragma once

#include "gpu/kernels/peak.h"

namespace gpublas::gpu::kernels {

// Starts as zeros.
struct DiagonalPivot {
  Peak choice;  // has the row, unless no diagonal element is positive
  Peak rival;   // the most that another row's diagonal element may be on the host
  double value, error;
};

// Takes the row that pivots[0] names, unless its value is at most `tolerance`, and names the next in pivots[1].
struct TakeDiagonalPivot {
  Array rest;             // the Schur complement before the panel, whole
  Array panel;            // of the factor. Its last column, which holds zeros, is this step's
  List<double> diagonal;  // of the Schur complement
  // Each of those may differ from the host's by its own error, which is negative once the row is taken, and by the sum
  // of squares in its row of `terms`. Those are in double precision, and are eliminated like further columns of A.
  List<double> errors;
  Array terms;
  List<DiagonalPivot> pivots;
  double tolerance;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return rest.rows; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count row) const {
    rest.is_double ? run_on<Complex, double>(row) : run_on<Complex, float>(row);
  }

  template <bool Complex, class Real>
  GPUBLAS_ANYWHERE void run_on(Count row) const {
    if (errors[row] < 0) return;
    const Count pivot = pivots->choice.has_row() ? pivots->choice.row() : -1, last = panel.cols - 1;
    double error = errors[row];
    for (Count col = 0; col < terms.cols; ++col) error += terms.load_as<Complex, double>(row, col).square();
    if (const double highest = diagonal[row] + error; row != pivot && highest > 0) pivots->rival.offer(highest);
    if (pivot < 0) return;
    const double value = diagonal[pivot];
    if (row == pivot) {
      pivots->value = value;
      pivots->error = error;
    }
    if (value <= tolerance) return;
    if (row == pivot) {
      errors[row] = -1;
      return panel.store<Complex>(row, last, {root(value)});
    }

    Number<Complex> element = rest.load_as<Complex, Real>(row, pivot);
    double squares = 0;
    GPUBLAS_UNROLLED
    for (Count col = 0; col < last; ++col) {
      const Number<Complex> own = panel.load_as<Complex, Real>(row, col);
      element.add_product(own, -panel.load_as<Complex, Real>(pivot, col).conjugated_if(true));
      squares += own.square();
    }
    element = element * Number<Complex>{1 / root(value)};
    panel.store<Complex>(row, last, element);
    const Number<Complex> multiplier = element * Number<Complex>{1 / root(value)};
    for (Count col = 0; col < terms.cols; ++col) {
      terms.store_as<Complex, double>(
          row, col, terms.load_as<Complex, double>(row, col) - multiplier * terms.load_as<Complex, double>(pivot, col));
    }
    const double next = diagonal[row] = rest.load_as<Complex, Real>(row, row).re - (squares + element.square());
    // A peak keeps only nine digits. So it gets a ratio that grows with `next`, and magnifies differences near `value`.
    if (next > 0) pivots[1].choice.offer(next / ((next < value ? value - next : 0) + value * 0x1p-53), row);
  }
};

}  // namespace gpublas::gpu::kernels
