// The arrays of a LAPACK call, of any routine.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "core/solver_call.h"

namespace gpublas::problems {

struct Allocator {
  void* (*allocate)(std::size_t) = std::malloc;
  void (*release)(void*) = std::free;
};

// False if the routine has none of this name.
bool set_value(SolverCall& call, std::string_view name, Index value);

bool is_packed(const SolverCall& call, std::string_view operand);
// Where packed storage holds an element of this triangle.
constexpr Index packed_place(char uplo, Index order, Index row, Index col) {
  return row + col * (uplo == 'U' ? col + 1 : 2 * order - col - 1) / 2;
}

class SolverProblem {
 public:
  // `shape` has letters, sizes and leading dimensions. The values are random, and the same in every process. With
  // a `rank`, that many columns are repeated.
  explicit SolverProblem(const SolverCall& shape, Allocator allocator = {}, Index rank = 0);

  [[nodiscard]] const SolverCall& call() const { return call_; }
  // A call destroys its input. These are the call on a copy of that, and putting it back.
  [[nodiscard]] const SolverCall& original() const { return original_; }
  void restore() const;

 private:
  void* allocate(Index bytes, Allocator allocator = {});

  SolverCall call_, original_;
  std::vector<std::shared_ptr<void>> memory_;
};

}  // namespace gpublas::problems
