#include "host/probe.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>

#include "core/stopwatch.h"

namespace gpublas::host {
namespace {

// The count reads as 3 in 32 bits and as negative in 64, where isamax returns 0 without touching the vector.
bool takes_32_bit_integers(const HostBlas& blas) {
  using Isamax = int (*)(const std::int64_t*, const float*, const std::int64_t*);
  const auto count = static_cast<std::int64_t>(0xFFFFFFFF00000003);
  const std::int64_t increment = 1;
  const std::array<float, 3> x{1, 2, 1};
  return reinterpret_cast<Isamax>(blas.function(Routine::iamax, Precision::s))(&count, x.data(), &increment) == 2;
}

// Runs a routine on operands that are the single numbers 3, 2 and 0, and drops it unless it gives `expected`.
// This catches libraries translated by f2c, which return a double where a float is declared.
template <class T>
void check(HostBlas& blas, Routine routine, Real<T> expected) {
  const T a(3);
  const T b(2);
  T c(0);
  const Call call{.routine = routine,
                  .precision = kPrecisionOf<T>,
                  .alpha = Scalar(T(1)),
                  .a = Matrix::of(&a, 1, 1, 1),
                  .b = Matrix::of(&b, 1, 1, 1),
                  .c = Matrix::of(&c, 1, 1, 1)};
  if (!blas.serves(call)) return;
  blas.run(call);
  if (c != T(expected)) blas.drop(routine, call.precision);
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

const char* find_defect(HostBlas& blas, bool& called_back) {
  if (blas.function(Routine::gemm, Precision::d) == nullptr || blas.function(Routine::iamax, Precision::s) == nullptr) {
    return "it has no dgemm_ or no isamax_ other than those of gpublas";
  }
  called_back = false;
  if (takes_32_bit_integers(blas) == is_wide(blas.names()))
    return is_wide(blas.names()) ? "it takes 32-bit integers" : "it takes 64-bit integers";
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
    with_type(precision, [&]<class T>(T) { check<T>(blas, Routine::gemm, 6); });
  }
  check<float>(blas, Routine::axpy, 3);
  check<float>(blas, Routine::dot, 6);
  for (const Routine norm : {Routine::nrm2, Routine::asum}) {
    check<float>(blas, norm, 3);
    check<std::complex<float>>(blas, norm, 3);
  }
  check_tail_of_scasum(blas);
#ifdef __aarch64__
  // OpenBLAS's kernels there give a later one of equal extremes, and lose norms of very large or small doubles.
  for_each_routine([&](Routine routine, Precision precision) {
    if (is_among(routine, {Routine::iamax, Routine::iamin, Routine::nrm2})) blas.drop(routine, precision);
  });
#endif
  return called_back ? "its routines call back into gpublas" : nullptr;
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
