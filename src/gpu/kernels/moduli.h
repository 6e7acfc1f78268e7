// The kernel with which every norm starts.
#pragma once

#include "gpu/kernels/peak.h"
#include "gpu/kernels/sketches.h"

namespace gpublas::gpu::kernels {

// to = the moduli of a part of `from`, with zeros around it.
struct TakeModuli {
  Array from, to;
  Part part;
  Diagonal diagonal;
  List<Peak> largest;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return to.rows * to.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % to.rows, col = thread / to.rows;
    Number<Complex> element;
    if (row - col >= part.lowest && row - col <= part.highest) element = from.load<Complex>(row, col);
    if (row == col && diagonal != Diagonal::stored) element = {diagonal == Diagonal::one ? 1 : element.re};
    const double modulus = element.im == 0 ? absolute(element.re) : root(element.square());
    to.store<false>(row, col, {modulus});
    largest->offer(modulus);
  }
};

}  // namespace gpublas::gpu::kernels
