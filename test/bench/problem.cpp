#include "bench/problem.h"

#include <limits>
#include <new>

#include "bench/values.h"

namespace gpublas::bench {
namespace {

template <class T>
void fill(const Matrix& matrix, auto value) {
  in_parallel(matrix.ld * matrix.cols, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) matrix.at<T>(i, 0) = value(i);
  });
}

bool is_triangular(const Call& call) { return call.routine == Routine::trmm || call.routine == Routine::trsm; }

}  // namespace

Problem::Problem(const Call& shape) : call_(shape) {
  for (Matrix* matrix : {&call_.a, &call_.b, &call_.c}) allocate(*matrix);
  with_type(call_.precision, [&]<class T>(T) {
    // A triangle is near the identity, so that repeated calls in place neither overflow nor underflow.
    const bool triangular = is_triangular(call_);
    const Real<T> scale = triangular ? 1 / static_cast<Real<T>>(16 * call_.a.rows) : 1;
    fill<T>(call_.a, [&](Index i) {
      return triangular && i % (call_.a.ld + 1) == 0 ? T(1) : scale * random_element<T>(kSeedA, i);
    });
    fill<T>(call_.b, [](Index i) { return random_element<T>(kSeedB, i); });
    const T nan(std::numeric_limits<Real<T>>::quiet_NaN());
    fill<T>(call_.c, [nan, unread = is_repeatable()](Index i) { return unread ? nan : random_element<T>(kSeedC, i); });
  });
}

bool Problem::is_repeatable() const {
  return call_.routine != Routine::axpy && !is_triangular(call_) && call_.beta.is_zero(call_.precision);
}

void Problem::allocate(Matrix& matrix) {
  if (matrix.cols == 0) return;
  constexpr std::uintptr_t kLine = 64;
  void* memory =
      memory_.emplace_back(std::malloc(matrix.ld * matrix.cols * matrix.element_size + kLine), std::free).get();
  if (memory == nullptr) throw std::bad_alloc();
  // Alignment can double the speed in cache, so every peer gets the one that malloc gives large blocks: 16 bytes into
  // a cache line.
  matrix.data = static_cast<std::byte*>(memory) + (16 - reinterpret_cast<std::uintptr_t>(memory)) % kLine;
}

}  // namespace gpublas::bench
