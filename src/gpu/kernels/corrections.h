// The kernel of a Newton step for approximate eigenvectors Z of a Hermitian A (Ogita and Aishima, 2018).
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// Turns Z^H A Z into the E for which Z + Z E is nearer to the eigenvectors. All arrays are in double precision.
struct CorrectEigenvectors {
  Array projected, gram;  // Z^H A Z and Z^H Z, both exactly Hermitian
  const double* values;
  const double* scales;  // an element of `projected` has a rounding error of `noise` times those of its two vectors
  double noise;
  // Real, with a column for each slice of a row. They get the largest correction that matters, relative to the scales;
  // and the last vector whose value is too near to the row's for a Newton step to part them.
  Array steps, partners;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return steps.rows * steps.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    // A rotation costs orthogonality by the square of its angle. The next step mends that, but none follows for noise.
    constexpr double kWidestAngle = 1e-3, kHarmlessAngle = 1e-9;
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

}  // namespace gpublas::gpu::kernels
