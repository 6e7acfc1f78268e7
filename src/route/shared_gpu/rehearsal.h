// CUDA loads a kernel at its first use, which adds up to 0.1 s to a solver's first call. The solvers share their
// kernels, over sizes and both real precisions too, so a few small problems load nearly all.
#pragma once

#include "core/solver_call.h"

namespace gpublas::route::shared_gpu {

// Once cuSOLVER has been sought. An errand that is called off leaves the rest for another time.
void rehearse_solvers();
bool needs_rehearsal();
bool is_rehearsed(const CallHead& call);

}  // namespace gpublas::route::shared_gpu
