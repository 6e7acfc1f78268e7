// A case's operands.
#pragma once

#include <memory>

#include "cli/problems/case.h"
#include "cli/problems/solver_problem.h"
#include "gpu/task.h"

namespace gpublas::problems {

class Problem {
 public:
  // Random values, the same in every process. An output that the call must not read holds NaN.
  explicit Problem(const Case& chosen, Allocator allocator = {});

  [[nodiscard]] const Case& chosen() const { return case_; }
  [[nodiscard]] const Call& call() const { return case_.call; }
  // Of a batch.
  [[nodiscard]] Call product(Index i) const;
  [[nodiscard]] Index stride(Role role) const { return call()[role].ld * call()[role].cols; }
  // Whether running the call again gives the same output.
  [[nodiscard]] bool is_repeatable() const;

  // For LAPACK, whose arrays are all here; else null.
  [[nodiscard]] const SolverProblem* solver() const { return solver_.get(); }
  // Puts back the input that a LAPACK call has destroyed.
  void restore() const;
  [[nodiscard]] Matrix first_operand() const;

  // Frees the output and allocates another, whose pages have never been touched.
  void renew_output() { allocate(Role::c); }

 private:
  void allocate(Role role);

  Case case_;
  Allocator allocator_;
  gpu::PerRole<std::shared_ptr<void>> memory_;
  std::shared_ptr<SolverProblem> solver_;
};

}  // namespace gpublas::problems
