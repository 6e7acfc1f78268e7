// A copy of the inputs that results will replace. If an attempt ends after a download has begun, it is put back, and
// the next starts afresh. Our threads make it while the GPU computes.
#pragma once

#include <deque>
#include <optional>
#include <span>

#include "core/extra_memory.h"
#include "core/solver_call.h"
#include "gpu/executor.h"

namespace gpublas::solvers {

class SavedInput {
 public:
  // Throws std::bad_alloc if the process cannot spare the memory.
  SavedInput(const gpu::Loan& loan, const SolverFacts& facts);
  ~SavedInput();
  SavedInput(const SavedInput&) = delete;
  SavedInput& operator=(const SavedInput&) = delete;

  // Does nothing for an operand that is not both read and written, or that has been started.
  void start(const Operand& operand) noexcept;
  // Of those that have been started.
  void finish() noexcept;
  void restore() noexcept;

 private:
  struct Piece {
    Matrix original, copy;
    Band band;
  };
  struct OfOperand final : Work {
    void run(Index piece) noexcept override;

    int position = 0;
    std::vector<Piece> pieces;
    bool is_started = false;
  };

  WorkerPool& pool_;
  std::span<std::byte> kept_;          // for later calls too, since new pages are slow to get
  std::optional<ExtraMemory> scarce_;  // or else for this one alone
  std::deque<OfOperand> operands_;
};

}  // namespace gpublas::solvers
