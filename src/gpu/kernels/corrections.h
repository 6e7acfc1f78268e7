// The kernels of Newton steps for eigenvectors.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// A step leaves errors of the square of its angles, so vectors that would need wider ones are not turned.
inline constexpr double kWidestAngle = 1e-3;

// Turns Z^H A Z into the E for which Z + Z E is nearer to the eigenvectors of a Hermitian A (Ogita and Aishima, 2018).
// All arrays are in double precision.
struct CorrectEigenvectors {
  Array projected, gram;  // Z^H A Z and Z^H Z, both exactly Hermitian
  List<const double> values;
  List<const double>
      scales;  // an element of `projected` has a rounding error of `noise` times those of its two vectors
  double noise;
  // Real, with a column for each slice of a row. They get the largest correction that matters, relative to the scales;
  // and the last vector whose value is too near to the row's for a Newton step to part them.
  Array steps, partners;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return steps.rows * steps.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    // The next step mends the orthogonality that a wider one costs, but none follows for noise.
    constexpr double kHarmlessAngle = 1e-9;
    using Value = Number<Complex>;
    const Count row = thread % steps.rows, slice = thread / steps.rows;
    double step = 0;
    Count partner = row;
    for (Count col = slice; col < gram.cols; col += steps.cols) {
      const Value element = projected.load_as<Complex, double>(row, col);
      const Value overlap = gram.load_as<Complex, double>(row, col) - Value{row == col ? 1.0 : 0.0};
      const double gap = values[col] - values[row];
      const double coupling = (element - overlap * Value{values[row] + gap / 2}).magnitude();
      const bool matters = row != col && coupling > noise * scales[row] * scales[col];
      const bool rotates = coupling < (matters ? kWidestAngle : kHarmlessAngle) * absolute(gap);
      const Value correction =
          rotates ? (element - overlap * Value{values[col]}) * Value{1 / gap} : overlap * Value{-0.5};
      projected.store<Complex>(row, col, correction);

      const double weight = scales[row] > scales[col] ? scales[row] / scales[col] : 1;
      const double own = overlap.magnitude() + (matters ? correction.magnitude() * weight : 0);
      step = own > step ? own : step;
      if (matters && !rotates) partner = most(partner, col);
    }
    steps.store<false>(row, slice, {step});
    partners.store<false>(row, slice, {static_cast<double>(partner)});
  }
};

// The E for which Y + Y E is nearer to the left eigenvectors of any A, with Y = inverse(V)^H for the right ones, V.
struct CorrectLeftVectors {
  Array residuals;  // V^H (A^H Y - Y W^H), where A V = V W
  Array values;     // a real matrix's have their imaginary parts in `imaginary_parts`
  Array imaginary_parts;
  Array corrections;

  using Value = Number<true>;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return residuals.rows * residuals.cols; }

  [[nodiscard]] static GPUBLAS_ANYWHERE Value angle(Value residual, Value gap) {
    return residual.magnitude() < kWidestAngle * gap.magnitude() ? residual / gap : Value();
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % residuals.rows, col = thread / residuals.rows;
    const Number<Complex> gap = (values.load<Complex>(col, 0) - values.load<Complex>(row, 0)).conjugated_if(true);
    if constexpr (Complex) {
      corrections.store<true>(row, col, angle(residuals.load<true>(row, col), gap));
    } else {
      // A conjugate pair has two real columns. This is the same division, for each choice of conjugates.
      const double of_row = imaginary_parts.load<false>(row, 0).re, of_col = imaginary_parts.load<false>(col, 0).re;
      const auto residual = [&](Count down, Count across) {
        return residuals.load<false>(row + down, col + across).re;
      };
      const Count down = of_row > 0 ? 1 : -1, across = of_col > 0 ? 1 : -1;
      const Value own{residual(0, 0), of_row != 0 ? residual(down, 0) : 0};
      const Value other = of_col == 0 ? Value() : Value{of_row != 0 ? residual(down, across) : 0, -residual(0, across)};
      const Value sum = angle(own + other, {gap.re, of_col - of_row}) + angle(own - other, {gap.re, -of_col - of_row});
      corrections.store<false>(row, col, {sum.re / 2});
    }
  }
};

}  // namespace gpublas::gpu::kernels
