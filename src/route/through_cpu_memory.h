// The CPU's way to operands that only a GPU can reach.
#pragma once

#include "gpu/task.h"
#include "solvers/task.h"

namespace gpublas::route {

// The rectangle of memory that holds an operand, from its lowest address.
Matrix stored_part(const Call& call, Role role);

// Computes the task's first call on CPU copies of its operands in device memory, and copies back what the routine
// writes. If that fails, it says so on stderr: there is nowhere else for the call to run.
void through_cpu_memory(const gpu::Task& task, gpu::Fallback compute);
void through_cpu_memory(const solvers::Task& task, void (*compute)(const SolverCall&));

}  // namespace gpublas::route
