// The kernels of the checks.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// A sketch of a matrix has a row for each of its lines: the line's products with the probes, the sum of its magnitudes
// and the sum of its squares.
inline constexpr int kProbes = 4;
inline constexpr int kSumColumn = kProbes;
inline constexpr int kSquaresColumn = kProbes + 1;
inline constexpr int kSketchColumns = kProbes + 2;

// Real numbers of either sign, from 0.5 to 1.5, that a float can hold. They are the same every time.
struct RandomProbes {
  Array to;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return to.rows * to.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    auto bits = static_cast<unsigned long long>(thread + 1);
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29)) * 0x9E3779B97F4A7C15ULL;
    const double size = 0.5 + static_cast<double>(static_cast<int>(bits >> 44)) / (1 << 20);
    to.store<Complex>(thread % to.rows, thread / to.rows, {(bits >> 43 & 1) != 0 ? -size : size});
  }
};

enum class Diagonal : unsigned char { stored, real, one, zero };

// The sketch of a part of `a`, or of its transpose, in slices: slice s has every term whose number is s modulo the
// count of slices. Their sketches lie side by side in `slices`. The probes and the slices are in double precision.
struct MultiplySlices {
  Array a, probes, slices;
  Part part;
  Diagonal diagonal;
  bool transposed, conjugated;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return slices.rows * (slices.cols / kSketchColumns); }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    a.is_double ? run_on<Complex, double>(thread) : run_on<Complex, float>(thread);
  }

  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> as_used(Number<Complex> stored, bool is_on_diagonal) const {
    if (!is_on_diagonal || diagonal == Diagonal::stored) return {stored.re, conjugated ? -stored.im : stored.im};
    if (diagonal == Diagonal::real) return {stored.re};
    return {diagonal == Diagonal::one ? 1.0 : 0.0};
  }

  template <bool Complex, class Real>
  GPUBLAS_ANYWHERE void run_on(Count thread) const {
    constexpr int kAtOnce = Complex ? 2 : 4;
    // Neighbouring threads read down a column.
    const Count step = slices.cols / kSketchColumns;
    const Count line = transposed ? thread / step : thread % slices.rows;
    const Count slice = transposed ? thread % step : thread / slices.rows;
    const Count first = most(0, transposed ? line + part.lowest : line - part.highest);
    const Count end = transposed ? least(a.rows, line + part.highest + 1) : least(a.cols, line - part.lowest + 1);

    Number<Complex> sums[kSketchColumns];
    for (Count next = first + (slice - first % step + step) % step; next < end; next += kAtOnce * step) {
      // With no branch between them, the loads are under way together. Terms past the end count as zeros.
      Count terms[kAtOnce];
      Number<Complex> elements[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) {
        terms[i] = least(next + i * step, end - 1);
        elements[i] = a.load_as<Complex, Real>(transposed ? terms[i] : line, transposed ? line : terms[i]);
      }
      for (int i = 0; i < kAtOnce; ++i) {
        const Number<Complex> element =
            next + i * step < end ? as_used(elements[i], terms[i] == line) : Number<Complex>();
        for (int probe = 0; probe < kProbes; ++probe)
          sums[probe].add_product(element, probes.load_as<Complex, double>(terms[i], probe));
        sums[kSumColumn].re += element.magnitude();
        sums[kSquaresColumn].re += element.square();
      }
    }
    for (int col = 0; col < kSketchColumns; ++col) slices.store<Complex>(line, slice * kSketchColumns + col, sums[col]);
  }
};

// For each pivot of an LU factorisation, in slices: the sum of the magnitudes of what was subtracted to leave it.
struct PivotTerms {
  Array factors, slices;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return slices.rows * slices.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count pivot = thread / slices.cols, slice = thread % slices.cols;
    double sum = 0;
    GPUBLAS_UNROLLED
    for (Count term = slice; term < pivot; term += slices.cols)
      sum += factors.load<Complex>(pivot, term).magnitude() * factors.load<Complex>(term, pivot).magnitude();
    slices.store<Complex>(pivot, slice, {sum});
  }
};

// total = the sum of the matrices of its shape that lie side by side in `slices`.
struct AddSlices {
  Array slices, total;
  bool keeps_total;  // they are added to it

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return total.rows * total.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % total.rows, col = thread / total.rows;
    Number<Complex> sum = keeps_total ? total.load<Complex>(row, col) : Number<Complex>();
    GPUBLAS_UNROLLED
    for (Count each = col; each < slices.cols; each += total.cols) {
      const Number<Complex> term = slices.load<Complex>(row, each);
      sum.re += term.re;
      sum.im += term.im;
    }
    total.store<Complex>(row, col, sum);
  }
};

}  // namespace gpublas::gpu::kernels
