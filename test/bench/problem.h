// A case's operands, in malloc memory, and the check of its result.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "core/call.h"

namespace gpublas::bench {

class Problem {
 public:
  // Random values, the same in every process. An output that the call must not read holds NaN.
  explicit Problem(const Call& shape);

  [[nodiscard]] const Call& call() const { return call_; }
  // Whether running the call again gives the same output.
  [[nodiscard]] bool is_repeatable() const;

 private:
  void allocate(Matrix& matrix);

  Call call_;
  std::vector<std::unique_ptr<void, void (*)(void*)>> memory_;
};

}  // namespace gpublas::bench
