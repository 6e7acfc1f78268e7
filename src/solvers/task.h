// A LAPACK call on its way to a GPU.
#pragma once

#include <bitset>
#include <climits>

#include "core/solver_call.h"
#include "gpu/plan/layout.h"
#include "gpu/task.h"

namespace gpublas::solvers {

struct Task {
  // As if all were in ordinary memory.
  explicit Task(const SolverCall& solver_call);

  // Asks the driver where the operands lie. `has_copy` is asked about the constant ones in CPU memory.
  void examine(const std::function<bool(const Operand&, gpu::Memory)>& has_copy);

  [[nodiscard]] bool has(gpu::Memory memory) const { return memories[ordinal(memory)]; }
  [[nodiscard]] bool shares_gpu_memory() const { return has(gpu::Memory::managed) || has(gpu::Memory::device); }
  [[nodiscard]] double flops() const { return flops_of(facts.multiply_adds, call.precision); }
  // The first operand.
  [[nodiscard]] const Matrix& matrix() const { return facts.operands.begin()->matrix; }

  SolverCall call;
  SolverFacts facts;
  int threads = INT_MAX;  // the most that may copy for it, its caller included
  std::bitset<ordinal(gpu::Memory::device) + 1> memories;
  gpu::Traffic traffic;
  double touched_bytes = 0;
  double device_bytes = 0;  // that its operands need, without what its steps do

 private:
  void add(const Operand& operand, gpu::Memory memory);
};

bool has_gpu_path(const Task& task);

// Whether rounding can only perturb the result: it decides no pivot, rank, verdict or basis.
bool is_continuous(const Task& task);

}  // namespace gpublas::solvers
