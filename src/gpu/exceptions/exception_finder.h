// A GPU raises no floating-point exceptions, but programs such as NumPy test the flags after a call. So they are
// inferred from the results as those come down: what is not finite although its inputs are has overflowed, and a NaN
// that no input explains comes from an invalid operation. The inputs are read only if some result is not finite. In
// trmm, trsm and trsv, a result is taken to depend on the whole triangle and on its own right-hand side.
#pragma once

#include <atomic>
#include <cfenv>
#include <mutex>
#include <vector>

#include "gpu/exceptions/non_finite.h"
#include "gpu/task.h"

namespace gpublas::gpu {

// For one run of a task. Any thread may use it.
class ExceptionFinder {
 public:
  // Not if the routine does no arithmetic, or if the CPU does not get to see its operands.
  static bool suits(const Task& task);
  explicit ExceptionFinder(const Task& task) : task_(task), call_(task.call) {}

  // For each part of the output, in which `results` replace `old` or are added to it. If the routine works in place,
  // that must not have happened yet.
  void inspect(const Matrix& results, const Matrix& old, Band band, const Region& part) noexcept;
  // For arithmetic that the CPU does on the way, perhaps on one of our threads.
  void run_noting_flags(auto action) {
    std::feclearexcept(kFlags);
    action();
    add(std::fetestexcept(kFlags));
  }

  // In the calling thread, once the task is complete.
  void raise();

 private:
  static constexpr int kFlags = FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO;
  using Marks = std::vector<std::atomic<Specials>>;

  void add(int flags);
  [[nodiscard]] bool is_product() const { return traits(call_.routine).planner == PlannerKind::product; }
  [[nodiscard]] Specials specials_of(const Matrix& matrix, Band band = {}) const;
  [[nodiscard]] Specials specials_of(const Scalar& scalar) const;
  bool prepare() noexcept;
  void mark_lines();
  void mark_lines(Index product, Role input, Range cols);
  [[nodiscard]] Index group_of(Index row, Index col) const;
  [[nodiscard]] int flags_of_groups(Specials shared_inputs) const;
  [[nodiscard]] int flags_in_place() const;

  const Task& task_;
  const Call& call_;
  std::atomic<int> flags_{0};
  std::once_flag prepared_;
  // In a product, what the inputs hold for each row of each output, and then for each of its columns. A routine that
  // works in place loses its inputs as it goes, so they and the results are noted for groups that are independent.
  Marks inputs_, results_;
  std::atomic<Index> parts_taken_{0}, parts_marked_{0};
};

}  // namespace gpublas::gpu
