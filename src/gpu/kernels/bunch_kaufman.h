// The kernels of A = L D L^T, or L D L^H, where D has blocks of order 1 and 2.
#pragma once

#include "gpu/kernels/peak.h"

namespace gpublas::gpu::kernels {

// One step finds one block. The device decides, so that the CPU can queue many steps without waiting.
struct PivotStep {
  Peak peaks[2];  // off the diagonal, in each of the two candidates for the pivot's column
  int column;     // of the factors
  int row;        // of A: the one that is in that position
};

// Nothing is ever moved in A. Each row has a position instead, and each thread has a row.
struct Elimination {
  Array a;           // whole, less the products of the panels before this one
  Array l, w;        // this panel's columns of L and of L D, in A's rows; zeros to begin with
  Array candidates;  // two columns of what remains of A
  Count first_column;
  List<PivotStep> step;
  List<const int> positions;
  bool conjugates;

  // It makes two steps of order 1 allow as much growth as one of order 2: (1 + sqrt(17)) / 8.
  static constexpr double kAlpha = 0.6403882032022076;

  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE double size(Count row, int candidate) const {
    return candidates.load<Complex>(row, candidate).magnitude();
  }
  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE bool needs_second_candidate() const {
    const Peak& peak = step->peaks[0];
    return peak.has_row() && size<Complex>(step->row, 0) < kAlpha * size<Complex>(peak.row(), 0);
  }
};

// The first candidate is the next column, and the second is the one that crosses the first's peak.
struct UpdateCandidate {
  Elimination state;
  int candidate;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return state.a.rows; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count row) const {
    state.a.is_double ? run_on<Complex, double>(row) : run_on<Complex, float>(row);
  }

  template <bool Complex, class Real>
  GPUBLAS_ANYWHERE void run_on(Count row) const {
    PivotStep& step = *state.step;
    const Count terms = step.column - state.first_column;
    if (state.positions[row] < step.column || (candidate == 1 && !state.needs_second_candidate<Complex>())) return;
    const Count own = candidate == 0 ? step.row : step.peaks[0].row();
    Number<Complex> element = state.a.load_as<Complex, Real>(row, own);
    GPUBLAS_UNROLLED
    for (Count term = 0; term < terms; ++term) {
      element.add_product(state.l.load_as<Complex, Real>(row, term),
                          -state.w.load_as<Complex, Real>(own, term).conjugated_if(state.conjugates));
    }
    if (row == own && state.conjugates) element.im = 0;
    state.candidates.store<Complex>(row, candidate, element);
    if (row != own) step.peaks[candidate].offer(element.magnitude(), row);
  }
};

// Chooses the block, writes its columns as LAPACK stores them for the lower triangle, and starts the next step.
struct TakePivot {
  Elimination state;
  Array factors;
  List<int> pivots;
  List<int> next_positions;
  List<double> subtracted;  // from each row's diagonal element, in magnitudes
  List<double> sizes;       // of the block that each row ends in

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return state.a.rows; }

  struct Choice {
    int order;
    int candidate;  // the block's last
    Count row;      // of that one's diagonal element
  };

  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE Choice choose() const {
    const PivotStep& step = *state.step;
    if (!state.needs_second_candidate<Complex>()) return {1, 0, step.row};
    const Count other = step.peaks[0].row();
    const double first_peak = state.size<Complex>(other, 0), second_peak = state.size<Complex>(step.peaks[1].row(), 1);
    if (state.size<Complex>(step.row, 0) >= Elimination::kAlpha * first_peak * (first_peak / second_peak))
      return {1, 0, step.row};
    return {state.size<Complex>(other, 1) >= Elimination::kAlpha * second_peak ? 1 : 2, 1, other};
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count row) const {
    const int column = state.step->column, before = state.positions[row];
    if (before < column) {
      next_positions[row] = before;
      if (column == factors.cols) state.step[1].column = column;
      return;
    }
    const Choice choice = choose<Complex>();
    const int last = column + choice.order - 1, from = state.positions[choice.row];
    const int position = before == last ? from : before == from ? last : before;
    next_positions[row] = position;
    if (position == last) state.step[1].column = last + 1;
    if (position == last + 1) state.step[1].row = static_cast<int>(row);
    if (position > last) return eliminate<Complex>(row, position, choice);

    pivots[position] = choice.order == 1 ? from + 1 : -(from + 1);
    sizes[row] = state.size<Complex>(choice.row, choice.order == 1 ? choice.candidate : 0);
    for (int col = column; col <= position; ++col)
      factors.store<Complex>(position, col, state.candidates.load<Complex>(row, choice.candidate - (last - col)));
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void eliminate(Count row, int position, const Choice& choice) const {
    const auto at = [&](Count i, int candidate) { return state.candidates.load<Complex>(i, candidate); };
    const auto store = [&](int offset, const Number<Complex>& of_l, const Number<Complex>& of_w) {
      const Count col = state.step->column + offset;
      factors.store<Complex>(position, col, of_l);
      state.l.store<Complex>(row, col - state.first_column, of_l);
      state.w.store<Complex>(row, col - state.first_column, of_w);
      subtracted[row] += of_l.magnitude() * of_w.magnitude();
    };
    if (choice.order == 1) {
      const Number<Complex> element = at(row, choice.candidate);
      return store(0, element / at(choice.row, choice.candidate), element);
    }
    // Everything is first divided by the block's largest element.
    const Number<Complex> below = at(choice.row, 0), above = below.conjugated_if(state.conjugates);
    const Number<Complex> first = at(state.step->row, 0) / below, second = at(choice.row, 1) / above;
    const Number<Complex> x = at(row, 0) / below, y = at(row, 1) / above;
    const Number<Complex> determinant = first * second - Number<Complex>{1};
    store(0, (x * second - y) / determinant, at(row, 0));
    store(1, (y * first - x) / determinant, at(row, 1));
  }
};

// From LAPACK's storage to P L D L^T P^T: takes D out, and applies to each column the interchanges of the later ones.
struct SeparateFactors {
  Array factors;
  Array blocks;              // each row's diagonal element in D, and its other one
  List<const int> partners;  // the other row in each one's block, or itself
  List<const int> swapped;   // the row with which each was interchanged, or itself
  bool conjugates;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return factors.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count col) const {
    const Number<Complex> diagonal = factors.load<Complex>(col, col);
    blocks.store<Complex>(col, 0, {diagonal.re, conjugates ? 0 : diagonal.im});
    if (partners[col] == col) blocks.store<Complex>(col, 1, {});
    if (partners[col] > col) {
      const Number<Complex> below = factors.load<Complex>(col + 1, col);
      blocks.store<Complex>(col, 1, below.conjugated_if(conjugates));
      blocks.store<Complex>(col + 1, 1, below);
      factors.store<Complex>(col + 1, col, {});
    }
    for (Count row = most(col, partners[col]) + 1; row < factors.rows; ++row) {
      const Count other = swapped[row];
      if (other == row) continue;
      const Number<Complex> own = factors.load<Complex>(row, col);
      factors.store<Complex>(row, col, factors.load<Complex>(other, col));
      factors.store<Complex>(other, col, own);
    }
  }
};

// x = D x, or inverse(D) x.
struct ApplyBlocks {
  Array blocks, x;
  List<const int> partners;
  bool inverts;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return x.rows * x.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % x.rows, col = thread / x.rows;
    if (partners[row] < row) return;
    const Number<Complex> top = x.load<Complex>(row, col), first = blocks.load<Complex>(row, 0);
    if (partners[row] == row) return x.store<Complex>(row, col, inverts ? top / first : top * first);

    const Number<Complex> bottom = x.load<Complex>(row + 1, col), second = blocks.load<Complex>(row + 1, 0);
    const Number<Complex> above = blocks.load<Complex>(row, 1), below = blocks.load<Complex>(row + 1, 1);
    if (!inverts) {
      x.store<Complex>(row, col, first * top + above * bottom);
      return x.store<Complex>(row + 1, col, second * bottom + below * top);
    }
    const Number<Complex> determinant = (first / above) * (second / below) - Number<Complex>{1};
    x.store<Complex>(row, col, ((second / below) * (top / above) - bottom / below) / determinant);
    x.store<Complex>(row + 1, col, ((first / above) * (bottom / below) - top / above) / determinant);
  }
};

}  // namespace gpublas::gpu::kernels
