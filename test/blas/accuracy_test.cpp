// The rule that any arithmetic but TF32 must keep: the error bound of ordinary arithmetic holds for every input,
// what is exact there is exact here, and errors do not add up in one direction.
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numbers>
#include <string_view>

#include "blas/suite.h"
#include "support/by_precision.h"

#include "support/cmocka.h"

namespace {

using support::Random;
using support::Real;
using Exact = std::complex<long double>;

bool is_standin() { return std::getenv("STANDIN") != nullptr; }
std::string_view precision_setting() {
  const char* text = std::getenv("GPUBLAS_PRECISION");
  return text != nullptr ? text : "";
}
// Several tiles, and part of one.
int order() { return is_standin() ? 20 : 1100; }

template <class T>
struct Product {
  using Element = std::function<T(int line, int term)>;

  Product(int rows, int own_terms, const Element& of_a, const Element& of_b)
      : n(rows), terms(own_terms), a(at(0, terms, n)), b(a.size()), c(at(0, n, n), support::not_a_number<T>()) {
    for (int term = 0; term < terms; ++term) {
      for (int line = 0; line < n; ++line) {
        a[at(line, term, n)] = of_a(line, term);
        b[at(term, line, terms)] = of_b(line, term);
      }
    }
    const T one = 1, zero = 0;
    FORTRAN(gemm)("N", "N", &n, &n, &terms, &one, a.data(), &n, b.data(), &terms, &zero, c.data(), &n);
  }

  static std::size_t at(int row, int col, int ld) { return row + static_cast<std::size_t>(col) * ld; }

  // For a sample of the elements.
  void expect_within(double roundings, const char* data) const {
    Random random(3);
    for (int sample = 0; sample < 2'000'000 / (terms + 1000) + 8; ++sample) {
      const int row = random.between(0, n - 1), col = random.between(0, n - 1);
      Exact sum;
      long double sizes = 0;
      for (int term = 0; term < terms; ++term) {
        const Exact x = a[at(row, term, n)], y = b[at(term, col, terms)];
        sum += x * y;
        sizes += (std::abs(x.real()) + std::abs(x.imag())) * (std::abs(y.real()) + std::abs(y.imag()));
      }
      const long double error = std::abs(Exact(c[at(row, col, n)]) - sum);
      const long double unit = support::kRoundoff<T> * sizes + std::numeric_limits<Real<T>>::denorm_min();
      if (!(error <= roundings * unit)) fail_msg("%s, %d terms: %Lg roundings", data, terms, error / unit);
    }
  }

  int n, terms;
  std::vector<T> a, b, c;
};

template <class T>
T scaled(T value, int exponent) {
  return value * static_cast<Real<T>>(std::ldexp(1.0, exponent));
}

template <class T>
void the_error_bound_holds() {
  using Limits = std::numeric_limits<Real<T>>;
  Random random(1);
  const auto any = [&](int /*line*/, int /*term*/) { return random.value<T>(); };
  const auto times = [&](int exponent) { return [=](int i, int k) { return scaled(any(i, k), exponent); }; };
  const auto positive = [&](int i, int k) { return any(i, k) + support::number<T>(1, 1); };
  const auto constant = [](int /*line*/, int /*term*/) { return support::number<T>(0.1, 0.7); };
  const auto alternating = [&](int i, int k) { return constant(i, k) * Real<T>(k % 2 * 2 - 1) + times(-12)(i, k); };
  const auto by_line = [&](int i, int k) { return scaled(any(i, k), i * 37 % 101 - 50); };
  const auto rising = [&](int i, int k) { return scaled(any(i, k), k * 37 % 201 - 100); };
  const auto falling = [&](int i, int k) { return scaled(any(i, k), 100 - k * 37 % 201); };
  const auto spread = [&](int i, int k) { return scaled(any(i, k), random.between(-30, 30)); };
  const auto sparse = [&](int i, int k) { return random.between(0, 15) == 0 ? spread(i, k) : T(); };
  const int least = Limits::min_exponent, most = Limits::max_exponent;
  for (const int terms : {1, 3, is_standin() ? 40 : 300}) {
    const auto check = [&](const char* data, const auto& of_a, const auto& of_b) {
      Product<T>(order(), terms, of_a, of_b).expect_within(2 * terms + 4, data);
    };
    check("random", any, any);
    check("positive", positive, positive);
    check("constant", constant, constant);
    check("cancelling", alternating, constant);
    check("scaled lines", by_line, by_line);
    check("scaled terms", rising, falling);
    check("spread exponents", spread, spread);
    check("sparse", sparse, sparse);
    check("subnormal by huge", times(least - 5), times(most - 2));
    check("huge by nearly subnormal", times(most - 1), times(least + 12));
    check("subnormal results", times(least / 2 - 4), times(least / 2 - 4));
    check("nearly overflowing", times(most / 2 - 4), times(most / 2 - 4));
  }
  Product<T>(is_standin() ? 2 : 16, is_standin() ? 9000 : 1'000'000, positive, positive).expect_within(200, "long");
}

template <class T>
void exact_products_stay_exact() {
  Random random(2);
  const int n = order();
  const auto permutation = [=](int line, int term) { return T(term == (line * 7 + 1) % n ? -4 : 0); };
  // The last range reaches the subnormal numbers.
  for (const int least : {0, -90, std::numeric_limits<Real<T>>::min_exponent - 20}) {
    const auto any = [&](int /*line*/, int /*term*/) { return scaled(random.value<T>(), random.between(least, 0)); };
    Product<T>(n, n, any, permutation).expect_within(0, "permuted columns");
    Product<T>(n, n, permutation, any).expect_within(0, "permuted rows");
  }
  const auto whole = [&](int most) {
    return [&random, most](int /*line*/, int /*term*/) {
      return support::number<T>(random.between(-most, most), random.between(-most, most));
    };
  };
  Product<T>(n, 512, whole(127), whole(127)).expect_within(0, "small integers");
  Product<T>(n, 2, whole(2047), whole(2047)).expect_within(0, "integers of two pieces");
  Product<T>(n, 1, whole(1 << 20), whole(7)).expect_within(0, "integers of three pieces");
}

// Hartley's matrix, with a random sign or phase for each row.
template <class T>
std::vector<T> unitary_matrix(int n, Random& random) {
  std::vector<long double> values(n);
  for (int i = 0; i < n; ++i) {
    const long double angle = 2 * std::numbers::pi_v<long double> * i / n;
    values[i] = (std::cos(angle) + std::sin(angle)) / std::sqrt(static_cast<long double>(n));
  }
  std::vector<T> q(Product<T>::at(0, n, n));
  for (int row = 0; row < n; ++row) {
    const Exact direction = random.value<T>(), phase = direction / std::abs(direction);
    for (int col = 0; col < n; ++col) {
      const Exact value = phase * values[row * col % n];
      q[Product<T>::at(row, col, n)] = support::number<T>(double(value.real()), double(value.imag()));
    }
  }
  return q;
}

// Errors that all point toward zero shrink the norm by most of a rounding in each product, however small they are.
template <class T>
void repeated_rotations_keep_the_norm() {
  constexpr int kProducts = 60;
  // Four times a prime, so that the columns are aligned and few of the matrix's own roundings repeat.
  const int n = is_standin() ? 4 * 23 : 4 * 383;
  Random random(4);
  const std::vector<T> q = unitary_matrix<T>(n, random);
  std::vector<T> x(q.size()), next(q.size());
  for (T& value : x) value = random.value<T>();
  const auto norm = [&] {
    long double sum = 0;
    for (const Exact value : x) sum += value.real() * value.real() + value.imag() * value.imag();
    return std::sqrt(sum);
  };
  const long double before = norm();
  const T one = 1, zero = 0;
  for (int product = 0; product < kProducts; ++product) {
    FORTRAN(gemm)("N", "N", &n, &n, &n, &one, q.data(), &n, x.data(), &n, &zero, next.data(), &n);
    x.swap(next);
  }
  const long double drift = (norm() / before - 1) / kProducts / support::kRoundoff<T>;
  const bool may_be_split = precision_setting() == "emulated" && sizeof(Real<T>) == sizeof(float);
  if (!(std::abs(drift) <= (may_be_split ? 1.5 : 0.15))) fail_msg("%Lg roundings for each product", drift);
}

template <class T>
void what_is_not_finite_spoils_only_its_line() {
  using Limits = std::numeric_limits<T>;
  const int n = order(), terms = is_standin() ? 40 : 300;
  for (const T odd : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), Limits::max()}) {
    const auto plain = [](int /*line*/, int /*term*/) { return T(2); };
    const auto spoilt = [=](int line, int term) { return line == n - 3 && term == terms - 2 ? odd : T(1); };
    for (const bool is_in_a : {true, false}) {
      const auto product = is_in_a ? Product<T>(n, terms, spoilt, plain) : Product<T>(n, terms, plain, spoilt);
      for (int place = 0; place < n * n; ++place) {
        const T expected = (is_in_a ? place % n : place / n) == n - 3 ? 2 * odd : T(2 * terms);
        if (std::isnan(expected) ? !std::isnan(product.c[place]) : product.c[place] != expected)
          fail_msg("%g gives %g at %d", odd, product.c[place], place);
      }
    }
  }
}

void emulation_ran_if_forced() {
  const std::string_view setting = precision_setting();
  const bool has_run = gpublas_counter(GPUBLAS_EMULATED_KERNELS) > 0;
  if (setting == "exact") assert_false(has_run);
  // Not every GPU has one.
  if (setting == "emulated" && !has_run && !is_standin()) skip();
  if (setting == "emulated") assert_true(has_run);
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {TEST_EACH_PRECISION(the_error_bound_holds),
                              TEST_EACH_PRECISION(exact_products_stay_exact),
                              TEST_EACH_PRECISION(repeated_rotations_keep_the_norm),
                              TEST(what_is_not_finite_spoils_only_its_line<float>),
                              TEST(what_is_not_finite_spoils_only_its_line<double>),
                              TEST(emulation_ran_if_forced),
                              TEST(suite::the_executor_ran)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
