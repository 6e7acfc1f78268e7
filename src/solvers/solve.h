// Running a LAPACK call on a GPU.
#pragma once

#include "gpu/executor.h"
#include "solvers/report.h"
#include "solvers/task.h"

namespace gpublas::solvers {

// Unless the outcome is `done`, the caller's input is intact and the call is the host's to make.
gpu::Outcome solve(gpu::Executor& executor, const Task& task, Report& report) noexcept;

}  // namespace gpublas::solvers
