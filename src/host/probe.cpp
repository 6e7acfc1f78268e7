#include "host/probe.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>

#include "core/stopwatch.h"

namespace gpublas::host {
namespace {

// It reads as 3 in 32 bits and as negative in 64, where a function returns 0 without touching its vectors.
constexpr auto kTellingCount = static_cast<std::int64_t>(0xFFFFFFFF00000003);

// A library that is linked into another may have few routines, so there are several to try.
template <class T>
std::optional<bool> has_wide_integers(const HostBlas& blas, const char* iamax, const char* cblas_iamax) {
  const std::int64_t count = kTellingCount, one = 1;
  const std::array<T, 3> x{1, 2, 1};
  const auto verdict = [](int result, int if_narrow) {
    return result == if_narrow ? std::optional(false) : result == 0 ? std::optional(true) : std::nullopt;
  };
  constexpr Returns kPlainly = Returns::plainly;
  if (void* f = blas.function(iamax)) return verdict(call_returning<int>(f, kPlainly, &count, x.data(), &one), 2);
  if (void* f = blas.function(cblas_iamax)) return verdict(call_returning<int>(f, kPlainly, count, x.data(), one), 1);
  if constexpr (std::is_same_v<T, double>) {
    const auto of_sum = [&](double sum) { return verdict(sum == 6 ? 1 : sum == 0 ? 0 : -1, 1); };
    if (void* f = blas.function("ddot_"))
      return of_sum(call_returning<double>(f, kPlainly, &count, x.data(), &one, x.data(), &one));
    if (void* f = blas.function("cblas_ddot"))
      return of_sum(call_returning<double>(f, kPlainly, count, x.data(), one, x.data(), one));
  }
  return std::nullopt;
}

std::optional<bool> has_wide_integers(const HostBlas& blas) {
  if (const std::optional<bool> wide = has_wide_integers<float>(blas, "isamax_", "cblas_isamax")) return wide;
  if (const std::optional<bool> wide = has_wide_integers<double>(blas, "idamax_", "cblas_idamax")) return wide;
  void* ilaver = blas.function("ilaver_");
  return ilaver != nullptr ? std::optional(writes_wide_integers(ilaver)) : std::nullopt;
}

// Runs a routine on operands that are the single numbers 3, 2 and 0.
template <class T>
bool gives(const HostBlas& blas, Routine routine, Real<T> expected, Returns returns = Returns::plainly) {
  // A function that takes these for other arguments may read 64 bits of each.
  const std::array<T, 2> a{3}, b{2};
  T c(0);
  const Call call{.routine = routine,
                  .precision = kPrecisionOf<T>,
                  .alpha = Scalar(T(1)),
                  .a = Matrix::of(a.data(), 1, 1, 1),
                  .b = Matrix::of(b.data(), 1, 1, 1),
                  .c = Matrix::of(&c, 1, 1, 1)};
  call_fortran(blas.function(routine, call.precision), call, blas.is_wide(), returns);
  return c == T(expected);
}

// The hidden argument comes first: to a function that has none, the place for the result reads as a count of 0.
template <class T>
Returns how_it_returns(const HostBlas& blas, Routine routine) {
  if (blas.function(routine, kPrecisionOf<T>) == nullptr) return Returns::unknown;
  const bool is_product = routine == Routine::dot || routine == Routine::dotc;
  using enum Returns;
  for (const Returns returns :
       kComplex<T>&& is_product ? std::array{by_first_argument, plainly} : std::array{plainly, as_double}) {
    if (gives<T>(blas, routine, is_product ? 6 : 3, returns)) return returns;
  }
  return Returns::unknown;
}

// With its Cooperlake kernels, OpenBLAS 0.3.21 adds the wrong elements after the last whole block of eight.
void check_tail_of_scasum(HostBlas& blas) {
  const std::array<std::complex<float>, 9> x{1, 0, 0, 0, 0, 0, 0, 0, 2};
  float sum = 0;
  const Call call{.routine = Routine::asum,
                  .precision = Precision::c,
                  .a = Matrix::of(x.data(), 1, std::ssize(x), 1),
                  .c = Matrix::of(&sum, 1, 1, 1)};
  if (!blas.serves(call)) return;
  blas.run(call);
  if (sum != 3) blas.drop(call.routine, call.precision);
}

// Small enough that a threaded BLAS does not wake its threads.
constexpr Index kTimedSize = 48;
using Square = std::array<double, kTimedSize * kTimedSize>;

[[gnu::noinline]] void add_product(const Call& call) {
  for (Index j = 0; j < call.c.cols; ++j) {
    for (Index l = 0; l < call.a.cols; ++l) {
      const double factor = call.b.at<double>(l, j);
      for (Index i = 0; i < call.c.rows; ++i) call.c.at<double>(i, j) += call.a.at<double>(i, l) * factor;
    }
  }
}

template <class Run>
double seconds_of(Run run) {
  const Stopwatch watch;
  run();
  return watch.seconds();
}

}  // namespace

bool writes_wide_integers(void* ilaver) {
  Index major = -1, minor = 0, patch = 0;
  call_returning<void>(ilaver, Returns::plainly, &major, &minor, &patch);
  return major >= 0;
}

void learn_conventions(HostBlas& blas) {
  blas.set_wide_integers(has_wide_integers(blas));
  if (!blas.has_wide_integers()) return;
  blas.find_thread_control();
  for_each_function([&](Routine routine, Precision precision) {
    with_type(precision, [&]<class T>(T) { blas.set_returns(routine, precision, how_it_returns<T>(blas, routine)); });
  });
  check_tail_of_scasum(blas);
#ifdef __aarch64__
  // OpenBLAS's kernels there give a later one of equal extremes, and lose norms of very large or small doubles.
  for_each_routine([&](Routine routine, Precision precision) {
    if (blas.is_openblas() && is_among(routine, {Routine::iamax, Routine::iamin, Routine::nrm2}))
      blas.drop(routine, precision);
  });
#endif
}

void check_products(HostBlas& blas) {
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    const auto is_right = [&]<class T>(T) { return gives<T>(blas, Routine::gemm, 6); };
    if (blas.function(Routine::gemm, precision) != nullptr && !with_type(precision, is_right))
      blas.drop(Routine::gemm, precision);
  }
}

bool is_optimised(const HostBlas& blas) {
  if (blas.is_openblas()) return true;
  const std::unique_ptr<std::array<Square, 2>> squares(new (std::nothrow) std::array<Square, 2>());
  if (!squares || blas.function(Routine::gemm, Precision::d) == nullptr) return true;
  auto& [ones, sums] = *squares;
  ones.fill(1);
  const Matrix input = Matrix::of(ones.data(), kTimedSize, kTimedSize, kTimedSize);
  const Call call{.routine = Routine::gemm,
                  .precision = Precision::d,
                  .alpha = Scalar(1.0),
                  .beta = Scalar(1.0),
                  .a = input,
                  .b = input,
                  .c = Matrix::of(sums.data(), kTimedSize, kTimedSize, kTimedSize)};
  const auto plainly = [&] { add_product(call); };
  const double plain = std::min(seconds_of(plainly), seconds_of(plainly));
  // The first calls are cold, and any may be interrupted.
  for (int attempt = 0; attempt < 8; ++attempt) {
    if (2 * seconds_of([&] { blas.run(call); }) <= plain) return true;
  }
  return false;
}

}  // namespace gpublas::host
