#include "cli/bench/problem.h"

#include <limits>
#include <new>

#include "cli/bench/values.h"
#include "gpu/plan/layout.h"

namespace gpublas::bench {

Problem::Problem(const Case& chosen, Allocator allocator) : case_(chosen), allocator_(allocator) {
  for (const Role role : kRoles) allocate(role);
  with_type(call().precision, [&]<class T>(T) {
    const auto fill = [&](Role role, auto value) {
      in_parallel(stride(role) * case_.count, [&, matrix = call()[role]](Range part) {
        for (Index i = part.begin; i < part.end; ++i) matrix.at<T>(i, 0) = value(i);
      });
    };
    // A triangle is near the identity, so that repeated calls in place neither overflow nor underflow.
    // So is a matrix that must be definite, or that stands for factors.
    using enum Routine;
    const bool triangular = is_triangular(call()) || is_among(call().routine, {getrs, potrs, potrf, posv, orgqr});
    const Real<T> scale = triangular ? 1 / static_cast<Real<T>>(16 * call().a.rows) : 1;
    fill(Role::a, [&, period = call().a.ld + 1](Index i) {
      return triangular && i % period == 0 ? T(1) : scale * random_element<T>(kSeedA, i);
    });
    if (!is_lapack(call().routine)) fill(Role::b, [](Index i) { return random_element<T>(kSeedB, i); });
    if (call().routine == orgqr) fill(Role::b, [](Index /*i*/) { return T(1.5); });
    const T nan(std::numeric_limits<Real<T>>::quiet_NaN());
    fill(Role::c, [nan, unread = is_repeatable()](Index i) { return unread ? nan : random_element<T>(kSeedC, i); });
  });
  if (is_lapack(call().routine)) prepare_for_lapack();
}

void Problem::prepare_for_lapack() {
  Call& call = case_.call;
  const auto array = [this](Index length, Index element_size) {
    void* memory = lapack_memory_.emplace_back(std::malloc(length * element_size + 1), std::free).get();
    if (memory == nullptr) throw std::bad_alloc();
    return Matrix{static_cast<std::byte*>(memory), 1, length, 1, element_size};
  };
  const Index n = call.a.cols, size = call.a.element_size;
  for (Index i = 0; call.routine == Routine::getrs && i < n; ++i)
    call.b.at<int>(0, i) = static_cast<int>(std::min(n, i + 1 + i % 3));
  // Enough for any LAPACK's blocks.
  const Index length = 8192 + 256 * n + (call.routine == Routine::syevd ? 2 * n * n : 0);
  const auto work = std::make_shared<Workspace>(array(length, size), array(length, size), array(5 * n + 3, sizeof(int)),
                                                &array(1, sizeof(int)).at<int>(0, 0));
  *work->info = 0;
  lapack_memory_.push_back(work);
  call.work = work.get();
  original_ = call;
  for (const Role role : kRoles) {
    original_[role].data = array(stride(role), call[role].element_size).data;
    std::copy_n(call[role].data, stride(role) * call[role].element_size, original_[role].data);
  }
}

void Problem::restore() const {
  for (const Role role : kRoles) {
    if (original_.has_array(role) && original_.writes(role))
      std::copy_n(original_[role].data, stride(role) * original_[role].element_size, call()[role].data);
  }
}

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

}  // namespace gpublas::bench
