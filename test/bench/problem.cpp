#include "bench/problem.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>
#include <new>
#include <thread>

#include "core/cpu_count.h"

namespace gpublas::bench {
namespace {

enum Seed : std::uint8_t { kSeedA, kSeedB, kSeedC, kSeedProbe };

template <class T>
using Real = decltype(std::abs(T()));
// Sums are checked in double precision.
template <class T>
using Exact = std::conditional_t<is_complex(kPrecisionOf<T>), std::complex<double>, double>;

// Uniform in [-1, 1), and a function of the position alone, so that the old output need not be kept.
double uniform(Seed seed, Index position) {
  std::uint64_t bits = (static_cast<std::uint64_t>(position) * 4 + seed + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL;
  bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL;
  return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
}

template <class T>
T random_element(Seed seed, Index position) {
  if constexpr (is_complex(kPrecisionOf<T>)) {
    return {random_element<Real<T>>(seed, 2 * position), random_element<Real<T>>(seed, 2 * position + 1)};
  } else {
    return static_cast<T>(uniform(seed, position));
  }
}

void in_parallel(Index count, auto work) {
  const Index share = ceil_div(count, usable_cpus());
  std::vector<std::jthread> threads;
  for (Index first = 0; first < count; first += share)
    threads.emplace_back(work, Range{first, std::min(first + share, count)});
}

template <class T>
void fill(const Matrix& matrix, auto value) {
  in_parallel(matrix.ld * matrix.cols, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) matrix.at<T>(i, 0) = value(i);
  });
}

// op(matrix) x, where element(i) is what the matrix holds at offset i.
template <class E>
std::vector<E> times(const Matrix& matrix, Op op, const std::vector<E>& x, auto element) {
  std::vector<E> y(transposes(op) ? matrix.cols : matrix.rows);
  std::mutex lock;
  in_parallel(matrix.cols, [&](Range cols) {
    std::vector<E> part(y.size());
    for (Index col = cols.begin; col < cols.end; ++col) {
      for (Index row = 0; row < matrix.rows; ++row) {
        const E value(element(row + col * matrix.ld));
        part[transposes(op) ? col : row] +=
            multiply(conjugates(op) ? conjugate(value) : value, x[transposes(op) ? row : col]);
      }
    }
    const std::lock_guard guard(lock);
    std::ranges::transform(y, part, y.begin(), std::plus());
  });
  return y;
}

// Roundings of random data add up like a random walk. This is far above that, and far below TF32 or a wrong element.
template <class T>
double tolerance(Index terms) {
  return 8 * std::sqrt(static_cast<double>(terms + 4)) * std::numeric_limits<Real<T>>::epsilon();
}

// Freivalds's test: C x against alpha A (B x) + beta C0 x, for a random x.
template <class T>
bool product_is_right(const Call& call) {
  using E = Exact<T>;
  const auto held = [](const Matrix& matrix) { return [&matrix](Index i) { return matrix.at<T>(i, 0); }; };
  std::vector<E> x(call.c.cols);
  for (Index i = 0; i < call.c.cols; ++i) x[i] = random_element<E>(kSeedProbe, i);
  const std::vector<E> actual = times(call.c, Op::none, x, held(call.c));
  const std::vector<E> product = times(call.a, call.op_a, times(call.b, call.op_b, x, held(call.b)), held(call.a));
  const E beta(call.beta.as<T>());
  const std::vector<E> old = beta == E()
                                 ? std::vector<E>(actual.size())
                                 : times(call.c, Op::none, x, [](Index i) { return random_element<T>(kSeedC, i); });
  const double typical =
      std::sqrt(static_cast<double>(call.c.cols) * (static_cast<double>(call.depth()) + std::norm(beta)));
  const double bound = typical * (tolerance<T>(call.depth()) + tolerance<E>(call.c.cols));
  for (Index i = 0; i < call.c.rows; ++i) {
    if (!(std::abs(actual[i] - product[i] - beta * old[i]) <= bound)) return false;
  }
  return true;
}

template <class T>
bool level1_is_right(const Call& call) {
  const auto x = [&](Index i) { return call.a.at<T>(0, i); };
  long double sum = 0;
  Index largest = 0;
  for (Index i = 0; i < call.a.cols; ++i) {
    if (call.routine == Routine::axpy && call.c.at<T>(0, i) != x(i) + random_element<T>(kSeedC, i * call.c.ld))
      return false;
    sum += static_cast<long double>(x(i)) * (call.routine == Routine::dot ? call.b.at<T>(0, i) : x(i));
    if (std::abs(x(i)) > std::abs(x(largest))) largest = i;
  }
  if (call.routine == Routine::axpy) return true;
  if (call.routine == Routine::iamax) return call.c.at<Index>(0, 0) == largest + 1;
  const long double expected = call.routine == Routine::nrm2 ? std::sqrt(sum) : sum;
  return std::abs(call.c.at<T>(0, 0) - expected) <= tolerance<T>(call.a.cols) * std::sqrt(call.a.cols);
}

}  // namespace

Problem::Problem(const Call& shape) : call_(shape) {
  for (Matrix* matrix : {&call_.a, &call_.b, &call_.c}) allocate(*matrix);
  with_type(call_.precision, [&]<class T>(T) {
    fill<T>(call_.a, [](Index i) { return random_element<T>(kSeedA, i); });
    fill<T>(call_.b, [](Index i) { return random_element<T>(kSeedB, i); });
    const T nan(std::numeric_limits<Real<T>>::quiet_NaN());
    fill<T>(call_.c, [nan, unread = is_repeatable()](Index i) { return unread ? nan : random_element<T>(kSeedC, i); });
  });
}

bool Problem::is_repeatable() const { return call_.routine != Routine::axpy && call_.beta.is_zero(call_.precision); }

bool Problem::is_right() const {
  if (call_.routine != Routine::gemm) return level1_is_right<float>(call_);
  return with_type(call_.precision, [&]<class T>(T) { return product_is_right<T>(call_); });
}

void Problem::allocate(Matrix& matrix) {
  if (matrix.cols == 0) return;
  void* memory = memory_.emplace_back(std::malloc(matrix.ld * matrix.cols * matrix.element_size), std::free).get();
  if (memory == nullptr) throw std::bad_alloc();
  matrix.data = static_cast<std::byte*>(memory);
}

}  // namespace gpublas::bench
