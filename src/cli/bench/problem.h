// A case's operands.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "cli/bench/case.h"
#include "gpu/task.h"

namespace gpublas::bench {

struct Allocator {
  void* (*allocate)(std::size_t) = std::malloc;
  void (*release)(void*) = std::free;
};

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

  // For LAPACK, whose calls destroy their input: the call on a copy of that, and putting it back.
  [[nodiscard]] const Call& original() const { return original_; }
  void restore() const;

  // Frees the output and allocates another, whose pages have never been touched.
  void renew_output() { allocate(Role::c); }

 private:
  void allocate(Role role);
  void prepare_for_lapack();

  Case case_;
  Allocator allocator_;
  gpu::PerRole<std::shared_ptr<void>> memory_;
  Call original_;
  std::vector<std::shared_ptr<void>> lapack_memory_;
};

}  // namespace gpublas::bench
