#include <cblas.h>
#include <f77blas.h>
#include <cfenv>

#include <algorithm>
#include <cmath>
#include <vector>

#include "blas/suite.h"
#include "support/by_precision.h"
#include "support/numbers.h"
#include "support/openblas.h"

#include "support/cmocka.h"

namespace {

using support::Random;
using Vector = std::vector<float>;

#ifdef __aarch64__
constexpr bool kHostHasExtremesAndNorms = false;
#else
constexpr bool kHostHasExtremesAndNorms = true;
#endif

// A bound that holds for any order of summation is too loose to catch a lost segment of a long vector. So long vectors
// hold small whole numbers, whose sums are exact.
void for_lengths_and_increments(std::initializer_list<int> increments, auto test) {
  Random random(1);
  for (const int n : {1, 2, 63, 1000, suite::many_segments() + 1}) {
    const bool exact = n > 1000;
    for (const int incx : increments) {
      const int incy = random.one_of({1, 2, -1, -3});
      const auto make = [&](int increment) {
        Vector values = random.values<float>(static_cast<std::size_t>(n - 1) * std::abs(increment) + 1);
        if (exact) std::ranges::transform(values, values.begin(), [](float value) { return std::round(value); });
        return values;
      };
      test(n, make(incx), incx, make(incy), incy, exact ? 0 : 2 * support::rounding_bound<float>(n));
    }
  }
}

Vector magnitudes(Vector values) {
  for (float& value : values) value = std::abs(value);
  return values;
}

void dot_matches_openblas() {
  for_lengths_and_increments({1, 3, -2, 0}, [](int n, Vector x, int incx, Vector y, int incy, double tolerance) {
    const suite::OneCall call;
    const float actual = cblas_sdot(n, x.data(), incx, y.data(), incy);
    const float expected = OPENBLAS(cblas_sdot)(n, x.data(), incx, y.data(), incy);
    const float scale = OPENBLAS(cblas_sdot)(n, magnitudes(x).data(), incx, magnitudes(y).data(), incy);
    call.verify(true, incx > 0 && incy > 0);
    assert_true(std::abs(actual - expected) <= tolerance * scale);
    assert_true(sdot_(&n, x.data(), &incx, y.data(), &incy) == actual);
  });
}

void axpy_matches_openblas() {
  for_lengths_and_increments({1, 3, -2, 0}, [](int n, Vector x, int incx, Vector y, int incy, double) {
    const float alpha = 0.3F;
    Vector expected = y;
    Vector by_fortran = y;
    const suite::OneCall call;
    cblas_saxpy(n, alpha, x.data(), incx, y.data(), incy);
    OPENBLAS(cblas_saxpy)(n, alpha, x.data(), incx, expected.data(), incy);
    call.verify(true, incx > 0 && incy > 0);
    // Two roundings on each side, of terms no larger than alpha and 1.
    const double tolerance = 2 * support::rounding_bound<float>(2) * (alpha + 1);
    assert_true(std::ranges::equal(y, expected, [&](float p, float q) { return std::abs(p - q) <= tolerance; }));
    saxpy_(&n, &alpha, x.data(), &incx, by_fortran.data(), &incy);
    assert_true(by_fortran == y);
  });
}

void nrm2_matches_openblas() {
  for_lengths_and_increments({1, 3, -2}, [](int n, Vector x, int incx, const Vector&, int, double tolerance) {
    const suite::OneCall call;
    const float actual = cblas_snrm2(n, x.data(), incx);
    const float expected = OPENBLAS(cblas_snrm2)(n, x.data(), std::abs(incx));
    call.verify(true, kHostHasExtremesAndNorms && incx > 0);
    // Scaling and square roots round even when the sum is exact.
    assert_true(std::abs(actual - expected) <= (tolerance + support::rounding_bound<float>(8)) * expected);
    assert_true(snrm2_(&n, x.data(), &incx) == actual);
  });
}

void iamax_matches_openblas() {
  for_lengths_and_increments({1, 3}, [](int n, Vector x, int incx, const Vector&, int, double) {
    const suite::OneCall call;
    const std::size_t actual = cblas_isamax(n, x.data(), incx);
    call.verify(true, kHostHasExtremesAndNorms);
    // Which of equals OpenBLAS gives depends on its kernel.
    const float largest = std::abs(x[OPENBLAS(cblas_isamax)(n, x.data(), incx) * incx]);
    std::size_t first = 0;
    while (std::abs(x[first * incx]) != largest) ++first;
    assert_int_equal(actual, first);
    assert_int_equal(isamax_(&n, x.data(), &incx), actual + 1);
  });
}

void iamax_finds_the_first_maximum() {
  const Vector x{8, -7, 9, 5, 9, 8, 7, 7};
  assert_int_equal(cblas_isamax(8, x.data(), 1), 2);
  const int n = suite::many_segments();
  Vector tied(n, 1);
  for (const int position : {n - 1, n / 2 + 1, n / 2, n / 7, 0}) {
    tied[position] = position % 2 == 0 ? 9 : -9;
    assert_int_equal(cblas_isamax(n, tied.data(), 1), position);
  }
}

void iamax_of_nans_is_inside_the_vector() {
  const Vector x(suite::many_segments(), NAN);
  assert_true(cblas_isamax(suite::many_segments(), x.data(), 1) < x.size());
}

void nrm2_neither_overflows_nor_underflows() {
  for (const int n : {2, suite::many_segments()}) {
    const auto norm = [n](float first, float last) {
      Vector x(n, 0);
      x.front() = first;
      x.back() = last;
      return cblas_snrm2(n, x.data(), 1);
    };
    for (const float scale : {1e20F, 1e-28F, 5e37F, 1e-37F}) {
      assert_true(std::abs(norm(0, 2 * scale) / (2 * scale) - 1) <= support::rounding_bound<float>(2));
      assert_true(std::abs(norm(3 * scale, -4 * scale) / (5 * scale) - 1) <= support::rounding_bound<float>(8));
    }
    assert_true(norm(0, 0) == 0);
    assert_true(norm(INFINITY, -INFINITY) == INFINITY);
    assert_true(std::isnan(norm(1, NAN)));
  }
}

void increments_below_one_follow_netlib() {
  const Vector x{1, 2, 3};
  Vector y{0, 0, 0};
  cblas_saxpy(3, 1, x.data(), -1, y.data(), 1);
  assert_true(y == (Vector{3, 2, 1}));

  float sum = 10;
  const suite::OneCall call;
  cblas_saxpy(3, 1, x.data(), 1, &sum, 0);
  call.verify(false, false);
  assert_true(sum == 16);

  const Vector sides{3, 4};
  assert_true(cblas_snrm2(2, sides.data(), -1) == 5);
  assert_true(std::abs(cblas_snrm2(4, sides.data(), 0) - 6) <= 6 * support::rounding_bound<float>(4));
  for (const int increment : {0, -1}) {
    const int n = 3;
    assert_int_equal(isamax_(&n, x.data(), &increment), 0);
    assert_int_equal(cblas_isamax(n, x.data(), increment), 0);
  }
}

void axpy_onto_itself() {
  Vector x(suite::many_segments(), 3);
  cblas_saxpy(suite::many_segments(), 2, x.data(), 1, x.data(), 1);
  assert_true(x == Vector(x.size(), 9));
}

void empty_vectors_and_zero_alpha_touch_nothing() {
  const suite::OneCall call;
  const int one = 1;
  for (const int n : {0, -1}) {
    assert_true(cblas_sdot(n, nullptr, 1, nullptr, 1) == 0);
    assert_true(cblas_snrm2(n, nullptr, 1) == 0);
    assert_int_equal(cblas_isamax(n, nullptr, 1), 0);
    assert_int_equal(isamax_(&n, nullptr, &one), 0);
    cblas_saxpy(n, 1, nullptr, 1, nullptr, 1);
  }
  cblas_saxpy(5, 0, nullptr, 1, nullptr, 1);
  call.verify_none();
}

void a_transposition_by_rows_leaves_the_host() {
  constexpr int kRows = 512, kCols = 1100;
  const std::vector<double> matrix = support::Random(1).values<double>(std::size_t{kRows} * kCols);
  std::vector<double> transpose(matrix.size()), again(matrix.size());
  for (std::size_t row = 0; row < 100; ++row) {
    const suite::OneCall call;
    cblas_dcopy(kCols, &matrix[row], kRows, &transpose[row * kCols], 1);
    call.verify(true, row < 64);
  }
  for (std::size_t row = 0; row < 100; ++row) cblas_dcopy(kCols, &transpose[row * kCols], 1, &again[row], kRows);
  for (std::size_t i = 0; i < matrix.size(); ++i) assert_true(again[i] == (i % kRows < 100 ? matrix[i] : 0));
}

template <class T>
void the_norm_of_small_integers_is_correctly_rounded() {
  const std::array<T, 3> x{3, -4, 5};
  const auto norm = OF_PRECISION(cblas_snrm2, cblas_dnrm2, cblas_scnrm2, cblas_dznrm2)(3, x.data(), 1);
  assert_true(norm == std::sqrt(support::Real<T>{50}));
}

void a_dot_product_raises_invalid_only_if_it_makes_a_nan() {
  const std::array ones{1.0, 1.0};
  for (const double first : {-HUGE_VAL, double{NAN}}) {
    const std::array x{first, HUGE_VAL};
    std::feclearexcept(FE_ALL_EXCEPT);
    assert_true(std::isnan(cblas_ddot(2, x.data(), 1, ones.data(), 1)));
    assert_int_equal(std::fetestexcept(FE_INVALID) != 0, !std::isnan(first));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {
      TEST(a_transposition_by_rows_leaves_the_host),
      TEST_EACH_PRECISION(the_norm_of_small_integers_is_correctly_rounded),
      TEST(a_dot_product_raises_invalid_only_if_it_makes_a_nan),
      TEST(dot_matches_openblas),
      TEST(axpy_matches_openblas),
      TEST(nrm2_matches_openblas),
      TEST(iamax_matches_openblas),
      TEST(iamax_finds_the_first_maximum),
      TEST(iamax_of_nans_is_inside_the_vector),
      TEST(nrm2_neither_overflows_nor_underflows),
      TEST(increments_below_one_follow_netlib),
      TEST(axpy_onto_itself),
      TEST(empty_vectors_and_zero_alpha_touch_nothing),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
