// The kernel that solves L X + X U = C by substitution. L and U are a lower and an upper triangle, apart from diagonal
// blocks of order 2 if they are real. Those blocks cut X into blocks too, and the blocks on one antidiagonal of X
// depend only on earlier antidiagonals.
#pragma once

#include "gpu/kernels/peak.h"

namespace gpublas::gpu::kernels {

// A linear system of order up to `Most`.
template <bool Complex, int Most>
struct SmallSystem {
  int order;
  Number<Complex> matrix[Most][Most], side[Most];

  // By Gaussian elimination with complete pivoting, as in LAPACK. Returns the magnitude of the least pivot.
  GPUBLAS_ANYWHERE double solve(Number<Complex>* solution) {
    int pivot_rows[Most] = {}, pivot_cols[Most] = {};
    unsigned taken_rows = 0, taken_cols = 0;
    double least_pivot = 0;
    for (int step = 0; step < order; ++step) {
      int row = 0, col = 0;
      double largest = -1;
      for (int i = 0; i < order; ++i) {
        for (int j = 0; j < order; ++j) {
          if (((taken_rows >> i | taken_cols >> j) & 1) != 0 || matrix[i][j].magnitude() <= largest) continue;
          largest = matrix[i][j].magnitude();
          row = i;
          col = j;
        }
      }
      if (step == 0 || largest < least_pivot) least_pivot = largest;
      pivot_rows[step] = row;
      pivot_cols[step] = col;
      taken_rows |= 1U << row;
      taken_cols |= 1U << col;
      for (int i = 0; i < order; ++i) {
        if ((taken_rows >> i & 1) != 0) continue;
        const Number<Complex> multiplier = -(matrix[i][col] / matrix[row][col]);
        for (int j = 0; j < order; ++j) matrix[i][j].add_product(multiplier, matrix[row][j]);
        side[i].add_product(multiplier, side[row]);
      }
    }
    for (int step = order - 1; step >= 0; --step) {
      const int row = pivot_rows[step];
      for (int later = step + 1; later < order; ++later)
        side[row].add_product(-matrix[row][pivot_cols[later]], solution[pivot_cols[later]]);
      solution[pivot_cols[step]] = side[row] / matrix[row][pivot_cols[step]];
    }
    return least_pivot;
  }
};

// One thread for each block of X. Those not yet solved subtract what the last antidiagonal contributes to them, and
// those on this one are then solved.
struct SolveAntidiagonal {
  Array l, u;
  Array x;                                 // C at first
  List<const int> row_starts, col_starts;  // of each block, and the end of the last
  Count row_blocks, col_blocks, antidiagonal;
  List<Peak> inverse_pivot;  // the reciprocal of the least

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return row_blocks * col_blocks; }

  struct Block {
    Count first;
    int size;
  };
  template <bool Complex>
  [[nodiscard]] static GPUBLAS_ANYWHERE Block block_in(const List<const int>& starts, Count number) {
    const Count first = starts[number];
    return {first, !Complex && starts[number + 1] > first + 1 ? 2 : 1};
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    constexpr int kMost = Complex ? 1 : 4;
    const Count down = thread % row_blocks, across = thread / row_blocks;
    const bool is_due = down + across == antidiagonal, has_above = across < antidiagonal,
               has_left = down < antidiagonal;
    if (down + across < antidiagonal || !(is_due || has_above || has_left)) return;
    const Block rows = block_in<Complex>(row_starts, down), cols = block_in<Complex>(col_starts, across);
    const Block above = has_above ? block_in<Complex>(row_starts, antidiagonal - 1 - across) : Block{0, 0};
    const Block left = has_left ? block_in<Complex>(col_starts, antidiagonal - 1 - down) : Block{0, 0};
    const auto row_of = [&](int element) { return rows.first + element % rows.size; };
    const auto col_of = [&](int element) { return cols.first + element / rows.size; };

    Number<Complex> block[kMost];
    const int elements = rows.size * cols.size;
    for (int each = 0; each < elements; ++each) {
      const Count row = row_of(each), col = col_of(each);
      Number<Complex> rest = x.load<Complex>(row, col);
      for (Count k = above.first; k < above.first + above.size; ++k)
        rest.add_product(-l.load<Complex>(row, k), x.load<Complex>(k, col));
      for (Count k = left.first; k < left.first + left.size; ++k)
        rest.add_product(-x.load<Complex>(row, k), u.load<Complex>(k, col));
      block[each] = rest;
    }
    if (is_due) {
      SmallSystem<Complex, kMost> system{elements, {}, {}};
      for (int i = 0; i < elements; ++i) {
        system.side[i] = block[i];
        for (int j = 0; j < elements; ++j) {
          Number<Complex>& own = system.matrix[i][j];
          if (col_of(i) == col_of(j)) own = l.load<Complex>(row_of(i), row_of(j));
          if (row_of(i) == row_of(j)) own = own + u.load<Complex>(col_of(j), col_of(i));
        }
      }
      inverse_pivot->offer(1 / system.solve(block));
    }
    for (int each = 0; each < elements; ++each) x.store<Complex>(row_of(each), col_of(each), block[each]);
  }
};

}  // namespace gpublas::gpu::kernels
