#pragma once

#include "cli/problems/problem.h"

namespace gpublas::problems {

struct Accuracy {
  bool right = false;
  double error = 0;  // for gemm only: an estimate of the relative error in the Frobenius norm
};

// After one run of the problem; of a batch, for one product. `input_rounding` widens gemm's tolerance for a peer that
// rounds its inputs.
Accuracy check_output(const Problem& problem, Index product = 0, double input_rounding = 0);

}  // namespace gpublas::problems
