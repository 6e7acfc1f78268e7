// A copy of the inputs that a call destroys, so that it can be run again on the other side.
#pragma once

#include <optional>

#include "core/extra_memory.h"
#include "core/solver_call.h"

namespace gpublas::canonical {

class KeptInput {
 public:
  // Empty if the process cannot spare the memory.
  static std::optional<KeptInput> of(const SolverFacts& facts) noexcept;

  // The caller's arrays and the copy change places. So a second exchange brings back the first run's result.
  void exchange() const noexcept;

 private:
  explicit KeptInput(const SolverFacts& facts);
  void for_each_column(auto visit) const;

  const SolverFacts* facts_;
  ExtraMemory memory_;
};

}  // namespace gpublas::canonical
