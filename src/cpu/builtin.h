// Our own CPU kernels. They need no memory and no threads, and follow Netlib in every edge case.
#pragma once

#include "core/call.h"

namespace gpublas::cpu {

void run(const Call& call);

// matrix = factor * matrix. A zero factor does not read the matrix, and a factor of one does not write it.
void scale(const Matrix& matrix, Precision precision, const Scalar& factor);

}  // namespace gpublas::cpu
