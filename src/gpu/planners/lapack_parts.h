// A LAPACK call as smaller calls: the two halves of a driver, and what is left to do after a GPU has failed.
#pragma once

#include "gpu/task.h"

namespace gpublas::gpu {

constexpr bool changes_matrix(const Call& call) { return call.writes(Role::a); }
constexpr bool solves(const Call& call) { return call.has_array(Role::c); }

// gesv and posv are one of each. Any other call is its own part.
Call matrix_part(Call call);
Call solving_part(Call call);

// syevd's eigenvectors replace an input that no part of them could restore, so they come down to this part of the
// caller's workspace first.
Matrix spare_eigenvectors(const Call& call);

// The vector `b` and this many whole columns of the result have been written, and the others still hold the input.
// Columns count through the spare eigenvectors, then `a`, then `c`; but orgqr's count from the last.
void resume_lapack(const Call& call, Index columns, Fallback run);

}  // namespace gpublas::gpu
