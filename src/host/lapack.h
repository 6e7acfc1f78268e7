// The host's LAPACK. For a caller that has none of its own, each routine is looked for at its first call, so a program
// that uses only the BLAS needs none.
#pragma once

#include "core/solver_call.h"

namespace gpublas::host {

// The function that takes such a call's very arguments, or null.
void* lapack_function(const CallHead& call);

// Whether GPUBLAS_CPU_BLAS has this routine.
bool named_library_has(const CallHead& call);
// Where this routine was found. Null if nowhere, or if it is R's and not LAPACK's.
const char* lapack_path(const CallHead& call);
// Whether the routine is that of the call's BLAS. If not, that one's count of threads says nothing about it.
bool is_lapack_of(const HostBlas& blas, const CallHead& call);

// Whether there is a host for this routine.
bool has_lapack(const SolverCall& call);
// Without one, prints the remedy and sets the info to GPUBLAS_NO_LAPACK.
void run_lapack(const SolverCall& call);
// For a call that has been answered elsewhere. LAPACK leaves the best lengths in the workspaces, which only the host
// knows. Nothing else of the caller's is touched.
void leave_best_lengths(const SolverCall& call);

}  // namespace gpublas::host
