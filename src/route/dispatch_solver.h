// From a valid LAPACK call to its result.
#pragma once

#include "solvers/task.h"

namespace gpublas::route {

void dispatch(solvers::Task& task);

}  // namespace gpublas::route
