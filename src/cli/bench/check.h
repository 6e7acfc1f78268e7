#pragma once

#include "core/call.h"

namespace gpublas::bench {

struct Accuracy {
  bool right = false;
  double error = 0;  // for gemm only: an estimate of the relative error in the Frobenius norm
};

// After one run of a Problem's call. `input_rounding` widens gemm's tolerance for a peer that rounds its inputs.
Accuracy check_output(const Call& call, double input_rounding);

}  // namespace gpublas::bench
