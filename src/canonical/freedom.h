// LAPACK leaves some things open: signs, the order of general eigenvalues, the basis for a repeated value. The host and
// the GPU choose differently, and the router's choice between them depends on timings. So results are put in a
// canonical form, and a result that no form can fix must come from the call's home side, which its size decides.
#pragma once

#include "core/solver_call.h"

namespace gpublas::canonical {

enum class Freedom : std::uint8_t {
  none,
  too_small,  // for the GPU to gain anything, so it keeps the host's bits
  visible,    // the result shows whether its form fixes it
  hidden,     // it does not: as when a range of eigenvalues may end amid equal ones
};

Freedom freedom_of(const SolverCall& call);

bool is_gpu_home(const SolverCall& call);

// Whether a call like this has lately needed its home. That only spares a second run, and never changes an answer.
bool has_needed_home(const SolverCall& call);
void note_need_of_home(const SolverCall& call, bool was_needed);

}  // namespace gpublas::canonical
