// One solver for each routine in routines/lapack.ini, defined in the file of its family. A solver ends with commit(),
// unless a check or a requirement has ended it before.
#pragma once

#include "core/solver_arguments.h"
#include "solvers/checked_steps.h"
#include "solvers/checks.h"
#include "solvers/products.h"
#include "solvers/workspace.h"

namespace gpublas::solvers {

#define GPUBLAS_EACH_SOLVER(name, Arguments) void name(Workspace& gpu, const lapack::Arguments& call);
#include "routines/solvers.inc"
#undef GPUBLAS_EACH_SOLVER

}  // namespace gpublas::solvers
