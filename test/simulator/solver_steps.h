// What the simulated device has for cuSOLVER: OpenBLAS's LAPACK, for any routine, with cuSOLVER's bad habits.
#pragma once

#include "core/solver_call.h"

namespace gpublas::simulator {

Index scratch_bytes_of(const SolverCall& step);
void run_step(SolverCall step, const Matrix& scratch);

}  // namespace gpublas::simulator
