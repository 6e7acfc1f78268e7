#include "cli/problems/problem.h"

#include <limits>
#include <new>

#include "cli/problems/values.h"
#include "gpu/plan/layout.h"

namespace gpublas::problems {

Problem::Problem(const Case& chosen, Allocator allocator) : case_(chosen), allocator_(allocator) {
  if (is_lapack(call().routine)) {
    solver_ = std::make_shared<SolverProblem>(chosen.solver, allocator, chosen.rank);
    return;
  }
  for (const Role role : kRoles) allocate(role);
  with_type(call().precision, [&]<class T>(T) {
    const auto fill = [&](Role role, auto value) {
      in_parallel(stride(role) * case_.count, [&, matrix = call()[role]](Range part) {
        for (Index i = part.begin; i < part.end; ++i) matrix.at<T>(i, 0) = value(i);
      });
    };
    // A triangle is near the identity, so that repeated calls in place neither overflow nor underflow.
    const bool triangular = is_triangular(call());
    const Real<T> scale = triangular ? 1 / static_cast<Real<T>>(16 * call().a.rows) : 1;
    fill(Role::a, [&, period = call().a.ld + 1](Index i) {
      return triangular && i % period == 0 ? T(1) : scale * random_element<T>(kSeedA, i);
    });
    fill(Role::b, [](Index i) { return random_element<T>(kSeedB, i); });
    const T nan(std::numeric_limits<Real<T>>::quiet_NaN());
    fill(Role::c, [nan, unread = is_repeatable()](Index i) { return unread ? nan : random_element<T>(kSeedC, i); });
  });
}

void Problem::restore() const {
  if (solver_) solver_->restore();
}

Matrix Problem::first_operand() const { return solver_ ? solver_->call().facts().operands.begin()->matrix : call().a; }

Call Problem::product(Index i) const {
  Call one = call();
  for (const Role role : kRoles) one[role].data += i * stride(role) * one[role].element_size;
  return one;
}

bool Problem::is_repeatable() const { return !gpu::reads_output(call()); }

void Problem::allocate(Role role) {
  Matrix& matrix = case_.call[role];
  if (matrix.cols == 0) return;
  constexpr std::uintptr_t kLine = os::kCacheLine;
  memory_[role].reset();
  void* memory = allocator_.allocate(stride(role) * case_.count * matrix.element_size + kLine);
  if (memory == nullptr) throw std::bad_alloc();
  memory_[role].reset(memory, allocator_.release);
  // Alignment can double the speed in cache, so every peer gets the one that malloc gives large blocks: 16 bytes into
  // a cache line.
  matrix.data = static_cast<std::byte*>(memory) + (16 - reinterpret_cast<std::uintptr_t>(memory)) % kLine;
}

}  // namespace gpublas::problems
