// Edge cases with known answers, beyond those of gemm and single-precision Level 1. Netlib is the oracle.
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>

#include "blas/suite.h"
#include "support/by_precision.h"
#include "support/openblas.h"

#include "support/cmocka.h"

namespace {

using support::kComplex;
using support::not_a_number;
using support::number;
using support::Real;
using Z = std::complex<double>;

constexpr int kOne = 1;
constexpr std::array kSizes{3, 200};

template <class T>
void assert_all(const std::vector<T>& values, T expected) {
  for (const T& value : values) assert_true(value == expected);
}

template <class T>
void gemv_without_terms_leaves_y() {
  const T zero = 0;
  const T one = 1;
  const int m = 2;
  const int n = 0;
  std::vector<T> y(2, T(7));
  FORTRAN(gemv)("N", &m, &n, &one, nullptr, &m, nullptr, &kOne, &zero, y.data(), &kOne);
  FORTRAN(gbmv)("T", &n, &m, &n, &n, &one, nullptr, &m, nullptr, &kOne, &zero, y.data(), &kOne);
  assert_all(y, T(7));
}

// Such shapes share out their terms among the threads. Small whole numbers keep the sums exact.
template <class T>
void gemv_with_a_short_output() {
  const int rows = 5;
  const int terms = 100'003;
  const int back = -2;
  const T two = 2;
  const std::vector<T> x(terms, T(1));
  for (const bool plain : {true, false}) {
    std::vector<T> a(x.size() * rows);
    for (int i = 0; i < rows * terms; ++i) {
      const int output = plain ? i % rows : i / terms;
      a[i] = number<T>(output, 1);
    }
    std::vector<T> y(2 * rows - 1, T(3));
    const int m = plain ? rows : terms;
    const int n = plain ? terms : rows;
    FORTRAN(gemv)(plain ? "N" : "C", &m, &n, &two, a.data(), &m, x.data(), &kOne, &two, y.data(), &back);
    for (int i = 0; i < 2 * rows - 1; ++i) {
      assert_true(y[i] ==
                  (i % 2 == 1 ? T(3) : number<T>(6 + (2 * rows - 2 - i) * terms, plain ? 2 * terms : -2 * terms)));
    }
  }
}

// The operands are null, so reading one would crash.
template <class T>
void zero_alpha_only_scales_the_output() {
  const T zero = 0;
  const T two = 2;
  for (const int n : kSizes) {
    std::vector<T> c(n * n, T(3));
    FORTRAN(symm)("L", "U", &n, &n, &zero, nullptr, &n, nullptr, &n, &two, c.data(), &n);
    assert_all(c, T(6));
    FORTRAN(syrk)("U", "N", &n, &n, &zero, nullptr, &n, &two, c.data(), &n);
    FORTRAN(syr2k)("L", "T", &n, &n, &zero, nullptr, &n, nullptr, &n, &two, c.data(), &n);
    FORTRAN(gemmtr)("L", "N", "N", &n, &n, &zero, nullptr, &n, nullptr, &n, &two, c.data(), &n);
    OF_PRECISION(sger_, dger_, cgerc_, zgerc_)(&n, &n, &zero, nullptr, &kOne, nullptr, &kOne, c.data(), &n);
    for (int i = 0; i < n * n; ++i) assert_true(c[i] == T(i % n < i / n ? 12 : i % n > i / n ? 24 : 48));

    c.assign(n * n, not_a_number<T>());
    FORTRAN(trsm)("R", "L", "N", "N", &n, &n, &zero, nullptr, &n, c.data(), &n);
    assert_all(c, zero);
    std::vector<T> y(n, not_a_number<T>());
    FORTRAN(gemv)("N", &n, &n, &zero, nullptr, &n, nullptr, &kOne, &zero, y.data(), &kOne);
    assert_all(y, zero);
    y.assign(n, T(3));
    FORTRAN(axpby)(&n, &zero, nullptr, &kOne, &two, y.data(), &kOne);
    assert_all(y, T(6));
  }
}

// A triangle of ones whose diagonal lies at the edge of a page, so that the other triangle can be protected.
template <class T>
class GuardedTriangle {
 public:
  GuardedTriangle(int n, bool upper, int others)
      : ld(static_cast<int>(2 * kPage / sizeof(T)) - 1), bytes_((2 * n + 1) * kPage) {
    mapping_ = static_cast<char*>(mmap(nullptr, bytes_, others, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    data = reinterpret_cast<T*>(mapping_ + (upper ? 2 : 1) * kPage) - (upper ? 1 : 0);
    for (std::size_t j = 0; j < static_cast<std::size_t>(n); ++j) {
      mprotect(mapping_ + (2 * j + 1) * kPage, kPage, PROT_READ | PROT_WRITE);
      std::fill(data + j * ld + (upper ? 0 : j), data + j * ld + (upper ? j + 1 : n), T(1));
    }
  }
  ~GuardedTriangle() { munmap(mapping_, bytes_); }
  GuardedTriangle(const GuardedTriangle&) = delete;
  GuardedTriangle& operator=(const GuardedTriangle&) = delete;

  T* data;
  const int ld;

 private:
  static inline const std::size_t kPage = getpagesize();
  std::size_t bytes_;
  char* mapping_;
};

template <class T>
void the_other_triangle_is_never_written() {
  const T one = 1;
  const int k = 5;
  for (const int n : kSizes) {
    for (const char* uplo : {"U", "L"}) {
      const GuardedTriangle<T> c(n, *uplo == 'U', PROT_READ);
      const std::vector<T> a(n * k, one);
      FORTRAN(syrk)(uplo, "N", &n, &k, &one, a.data(), &n, &one, c.data, &c.ld);
      FORTRAN(syr2k)(uplo, "T", &n, &k, &one, a.data(), &k, a.data(), &k, &one, c.data, &c.ld);
      FORTRAN(gemmtr)(uplo, "N", "N", &n, &k, &one, a.data(), &n, a.data(), &k, &one, c.data, &c.ld);
      OF_PRECISION(ssyrk_, dsyrk_, cherk_, zherk_)
      (uplo, "N", &n, &k, support::real_part(one), a.data(), &n, support::real_part(one), c.data, &c.ld);
      OF_PRECISION(ssyr2_, dsyr2_, cher2_, zher2_)(uplo, &n, &one, a.data(), &kOne, a.data(), &kOne, c.data, &c.ld);
      assert_true(c.data[0] == T(1 + 5 * k + 2) && c.data[*uplo == 'U' ? (n - 1) * c.ld : n - 1] == c.data[0]);
    }
  }
}

// A host may load from there, and ignore what it gets.
template <class T>
void the_other_triangle_is_never_read() {
  if (!suite::on_builtin() && !suite::on_gpu()) skip();
  const T one = 1;
  const T zero = 0;
  for (const int n : kSizes) {
    for (const char* uplo : {"U", "L"}) {
      const GuardedTriangle<T> a(n, *uplo == 'U', PROT_NONE);
      const std::vector<T> ones(n * n, one);
      std::vector<T> b(ones.size());
      for (const char* side : {"L", "R"}) {
        FORTRAN(symm)(side, uplo, &n, &n, &one, a.data, &a.ld, ones.data(), &n, &zero, b.data(), &n);
        for (const char* trans : {"N", "C"}) {
          FORTRAN(trmm)(side, uplo, trans, "N", &n, &n, &one, a.data, &a.ld, b.data(), &n);
          FORTRAN(trsm)(side, uplo, trans, "N", &n, &n, &one, a.data, &a.ld, b.data(), &n);
        }
        assert_all(b, number<T>(n, 0));
      }
      // With one column the upload is the larger cost, so the matrix is looked at for reuse.
      const int one_column = 1;
      for (int again = 0; again < 6; ++again)
        FORTRAN(symm)("L", uplo, &n, &one_column, &one, a.data, &a.ld, ones.data(), &n, &zero, b.data(), &n);
      assert_all(b, number<T>(n, 0));
    }
  }
}

void a_hermitian_diagonal_becomes_real_unless_nothing_is_done() {
  for (const int n : kSizes) {
    const std::vector<Z> a(n, Z(1, 1));
    const auto last_after = [&](double alpha, int k, double beta, bool twice) {
      std::vector<Z> c(a.size() * n, Z(1, 5));
      const Z complex_alpha = alpha / 2;
      if (twice) {
        cblas_zher2k(CblasColMajor, CblasLower, CblasNoTrans, n, k, &complex_alpha, a.data(), n, a.data(), n, beta,
                     c.data(), n);
      } else {
        cblas_zherk(CblasRowMajor, CblasLower, CblasConjTrans, n, k, alpha, a.data(), n, beta, c.data(), n);
      }
      return c.back();
    };
    for (const bool twice : {false, true}) {
      assert_true(last_after(1, 1, 1, twice) == Z(3, 0));
      assert_true(last_after(0, 1, 2, twice) == Z(2, 0));
      assert_true(last_after(0, 1, 1, twice) == Z(1, 5));
      assert_true(last_after(1, 0, 1, twice) == Z(1, 5));
    }
  }
}

template <class T>
void the_first_extreme_is_found() {
  const auto largest = OF_PRECISION(cblas_isamax, cblas_idamax, cblas_icamax, cblas_izamax);
  const auto smallest = OF_PRECISION(cblas_isamin, cblas_idamin, cblas_icamin, cblas_izamin);
  assert_int_equal(largest(0, nullptr, 1), 0);
  for (const int n : {20, 1'000'003}) {
    std::vector<T> x(n, T(2));
    for (const int position : {n - 2, n / 2 + 2, n / 2, n / 7, 0}) {
      x[position] = position % 3 == 0 ? 9 : -9;
      x[position + 1] = position % 3 == 0 ? -1 : 1;
      assert_int_equal(largest(n, x.data(), 1), position);
      assert_int_equal(smallest(n, x.data(), 1), position + 1);
    }
  }
  const std::array x{number<T>(3, 3), T(5)};
  assert_int_equal(largest(2, x.data(), 1), kComplex<T> ? 0 : 1);
}

template <class T>
void norms_neither_overflow_nor_underflow() {
  using R = Real<T>;
  using Limits = std::numeric_limits<R>;
  const auto nrm2 = OF_PRECISION(cblas_snrm2, cblas_dnrm2, cblas_scnrm2, cblas_dznrm2);
  for (const int n : {2, 400'000}) {
    for (const int increment : {1, -1}) {
      const auto norm = [&](R first, R last) {
        std::vector<T> x(n);
        x.front() = first;
        x.back() = kComplex<T> ? number<T>(0, last) : last;
        return nrm2(n, x.data(), increment);
      };
      for (const R scale :
           {R(1), Limits::max() / 8, std::sqrt(Limits::max()), std::sqrt(Limits::min()) / 3, Limits::min()}) {
        assert_true(std::abs(norm(3 * scale, -4 * scale) / (5 * scale) - 1) <= support::rounding_bound<T>(8));
      }
      assert_true(std::abs(norm(Limits::max() / 2, Limits::min()) / (Limits::max() / 2) - 1) <=
                  support::rounding_bound<T>(4));
      assert_true(norm(INFINITY, -INFINITY) == INFINITY);
      assert_true(std::isnan(norm(1, NAN)));
    }
  }
}

template <class T>
void subnormal_numbers_count_in_norms() {
  using R = Real<T>;
  const auto nrm2 = OF_PRECISION(cblas_snrm2, cblas_dnrm2, cblas_scnrm2, cblas_dznrm2);
  const R least_normal = std::numeric_limits<R>::min();
  std::vector<T> x(16'384, T(least_normal / 128));
  assert_true(std::abs(nrm2(16'384, x.data(), 1) / least_normal - 1) <= support::rounding_bound<T>(8));
  x.back() = 2 * least_normal;
  assert_true(std::abs(nrm2(16'384, x.data(), 1) / least_normal - std::sqrt(R(5))) < 1e-4);
}

// Equal terms round the same way again and again. One constant may be lucky, so the errors of several are added.
template <class T>
void long_products_are_about_as_accurate_as_openblas() {
  if (!suite::on_gpu() || suite::many_tiles() < 1000) skip();
  const T one = 1, zero = 0;
  for (const auto& [n, k] : {std::pair(1, 183'164), {256, 30'000}, {2048, 4096}, {1500, 9000}}) {
    for (const bool is_update : {false, true}) {
      std::array<long double, 2> errors{};
      for (const Real<T> value :
           std::initializer_list<Real<T>>{0.1F, 0.7F, Real<T>(1) / 3, Real<T>(13) / 11, Real<T>(1) / 7}) {
        const std::vector<T> a(std::size_t{1} * n * k, value);
        std::vector<T> c(std::size_t{1} * n * n);
        for (const bool is_ours : {true, false}) {
          const auto gemm = is_ours
                                ? FORTRAN(gemm)
                                : OF_PRECISION(OPENBLAS(sgemm_), OPENBLAS(dgemm_), OPENBLAS(cgemm_), OPENBLAS(zgemm_));
          const auto herk = is_ours
                                ? OF_PRECISION(ssyrk_, dsyrk_, cherk_, zherk_)
                                : OF_PRECISION(OPENBLAS(ssyrk_), OPENBLAS(dsyrk_), OPENBLAS(cherk_), OPENBLAS(zherk_));
          const int rows = n, terms = k;
          if (is_update)
            herk("L", "N", &rows, &terms, support::real_part(one), a.data(), &rows, support::real_part(zero), c.data(),
                 &rows);
          if (!is_update)
            gemm("N", "N", &rows, &rows, &terms, &one, a.data(), &rows, a.data(), &terms, &zero, c.data(), &rows);
          errors[is_ours ? 0 : 1] += std::abs(std::real(c[n - 1]) / (1.0L * k * value * value) - 1);
        }
      }
      if (errors[0] > 10 * errors[1])
        fail_msg("n %d, k %d, update %d: %Lg against %Lg", n, k, is_update, errors[0], errors[1]);
    }
  }
}

// Summed one by one in single precision, these would be off by several percent.
void long_sums_are_accurate_and_ignore_the_thread_count() {
  if (suite::on_gpu()) skip();
  constexpr int kLength = 20'000'003;
  std::vector<float> x = support::Random(1).values<float>(kLength);
  long double squares = 0;
  long double magnitudes = 0;
  for (const float value : x) {
    squares += static_cast<double>(value) * value;
    magnitudes += std::abs(value);
  }
  const auto sums = [&](int threads) {
    gpublas_set_num_threads(threads);
    return std::array{cblas_sdot(kLength, x.data(), 1, x.data(), 1), cblas_snrm2(kLength, x.data(), 1),
                      cblas_sasum(kLength, x.data(), 1), cblas_sdot(kLength / 20, x.data(), -2, x.data(), 3)};
  };
  const std::array alone = sums(1);
  assert_int_equal(gpublas_get_num_threads(), 1);
  for (const int threads : {2, 3, 0}) assert_true(sums(threads) == alone);
  assert_true(std::abs(alone[0] / squares - 1) < 1e-6 && std::abs(alone[1] / std::sqrt(squares) - 1) < 1e-6);
  assert_true(std::abs(alone[2] / magnitudes - 1) < 1e-6);
}

template <class T>
void sums_ignore_where_the_vectors_lie() {
  if (!suite::on_builtin()) skip();
  support::Random random(4);
  for (const int n : {100, 257, 1000, 4159}) {
    const std::vector<T> values = random.values<T>(n + 1);
    const auto dot_at = [&](int offset) {
      std::vector<T> x(offset, not_a_number<T>());
      x.insert(x.end(), values.begin(), values.end());
      return OF_PRECISION(cblas_sdot, cblas_ddot, 0, 0)(n, x.data() + offset, 1, values.data() + 1, 1);
    };
    for (int offset = 1; offset < 20; ++offset) assert_true(dot_at(offset) == dot_at(0));
  }
}

template <class T>
void increments_below_one_follow_netlib() {
  const std::vector<T> x{1, 2, 3};
  const T one = 1;
  const T two = 2;
  const int n = 3;
  const int zero = 0;
  const int back = -1;
  std::vector<T> y(3);
  FORTRAN(axpy)(&n, &one, x.data(), &back, y.data(), &kOne);
  assert_true(y == (std::vector<T>{3, 2, 1}));
  FORTRAN(axpy)(&n, &one, x.data(), &kOne, y.data(), &zero);
  FORTRAN(scal)(&n, &two, y.data(), &back);
  FORTRAN(scal)(&n, &two, y.data(), &zero);
  assert_true(y == (std::vector<T>{9, 2, 1}));
  FORTRAN(copy)(&n, &two, &zero, y.data(), &kOne);
  assert_all(y, two);
  assert_true(OF_PRECISION(sasum_, dasum_, scasum_, dzasum_)(&n, x.data(), &back) == 0);
}

template <class T>
void complex_dots_come_back_in_every_form() {
  const T x(1, 2);
  const T y(3, 4);
  constexpr bool kSingle = sizeof(Real<T>) == 4;
  const auto check = [&](auto fortran, auto by_value, auto subroutine, T expected) {
    T result;
    subroutine(1, &x, 1, &y, 1, &result);
    assert_true(result == expected && T(by_value(1, &x, 1, &y, 1)) == expected &&
                T(fortran(&kOne, &x, &kOne, &y, &kOne)) == expected);
  };
  if constexpr (kSingle) {
    check(cdotc_, cblas_cdotc, cblas_cdotc_sub, {11, -2});
    check(cdotu_, cblas_cdotu, cblas_cdotu_sub, {-5, 10});
  } else {
    check(zdotc_, cblas_zdotc, cblas_zdotc_sub, {11, -2});
    check(zdotu_, cblas_zdotu, cblas_zdotu_sub, {-5, 10});
  }
}

void a_row_major_adjoint_leaves_its_input_alone() {
  static constexpr std::array kRow{Z(1, 2), Z(3, 4)};
  static constexpr Z kX(1, 1);
  const Z one = 1;
  const Z zero = 0;
  std::array<Z, 2> y{};
  cblas_zgemv(CblasRowMajor, CblasConjTrans, 1, 2, &one, kRow.data(), 2, &kX, 1, &zero, y.data(), 1);
  assert_true(y[0] == Z(3, -1) && y[1] == Z(7, -1));
}

void strides_whose_products_pass_32_bits() {
  constexpr int kLd = 1 << 30;
  constexpr std::size_t kLast = std::size_t{2} * kLd;
  constexpr std::size_t kBytes = (kLast + 16) * sizeof(double);
  auto* a = static_cast<double*>(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  assert_true(a != MAP_FAILED);
  for (std::size_t i = 0; i < 9; ++i) a[i % 3 + i / 3 * kLd] = static_cast<double>(i + 1);
  double* y = a + 4;
  double* c = a + 8;
  assert_true(cblas_ddot(3, a, kLd, a, -kLd) == 30);
  cblas_dgemv(CblasColMajor, CblasNoTrans, 3, 3, 1, a, kLd, a, 1, 0, y, kLd);
  assert_true(y[0] == 30 && y[kLast] == 42);
  cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, 3, 2, 1, a, kLd, 0, c, kLd);
  assert_true(c[kLast] == 23 && c[kLast + 2] == 113);
  cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, 3, 3, 1, a, kLd, c, kLd);
  assert_true(c[kLast + 2] == 9 * 113);
  munmap(a, kBytes);
}

// The reciprocal of such a diagonal overflows, though the solution does not.
template <class T>
void a_tiny_diagonal_is_divided_by() {
  if (!suite::on_builtin()) skip();
  const T tiny = std::numeric_limits<Real<T>>::min() / 64;
  const T one = 1;
  for (const int n : kSizes) {
    std::vector<T> a(n * n);
    for (int i = 0; i < n; ++i) a[i * n + i] = tiny;
    std::vector<T> b(n * n, tiny);
    FORTRAN(trsm)("L", "L", "N", "N", &n, &n, &one, a.data(), &n, b.data(), &n);
    assert_all(b, one);
  }
}

// The textbook complex division squares the divisor, which here would overflow or vanish.
template <class T>
void a_badly_scaled_triangle_is_solved() {
  const T one = 1;
  const int exponent = std::numeric_limits<Real<T>>::max_exponent * 3 / 4;
  for (const int n : kSizes) {
    for (const int sign : {-1, 1}) {
      const T scale = number<T>(1, 1) * std::ldexp(Real<T>{1}, sign * exponent);
      std::vector<T> a(n * n);
      for (int i = 0; i < n; ++i) a[i * n + i] = scale;
      std::vector<T> b(n * n, scale);
      std::vector<T> x(n, scale);
      FORTRAN(trsm)("L", "L", "N", "N", &n, &n, &one, a.data(), &n, b.data(), &n);
      FORTRAN(trsv)("U", "N", "N", &n, a.data(), &n, x.data(), &kOne);
      assert_all(b, one);
      assert_all(x, one);
    }
  }
}

// Edges of tiles are padded, and zero times infinity there would be an invalid operation.
template <class T>
void padding_raises_no_exception() {
  if (!suite::on_builtin()) skip();
  const int n = 37;
  const T one = 1;
  const std::vector<T> a(n * n, std::numeric_limits<T>::infinity());
  std::vector<T> c(n * n, one);
  std::feclearexcept(FE_ALL_EXCEPT);
  FORTRAN(gemm)("N", "T", &n, &n, &n, &one, a.data(), &n, a.data(), &n, &one, c.data(), &n);
  FORTRAN(gemv)("N", &n, &n, &one, a.data(), &n, a.data(), &kOne, &one, c.data(), &kOne);
  assert_int_equal(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
  assert_all(c, a[0]);
}

template <class T>
void constructed_rotations_zero_the_second_element() {
  support::Random random(2);
  for (const Real<T> scale :
       {Real<T>(1), std::numeric_limits<Real<T>>::max() / 4, 64 * std::numeric_limits<Real<T>>::min()}) {
    for (int i = 0; i < 50; ++i) {
      const T x = i == 0 ? T(0) : random.value<T>();
      const T y = i == 1 ? T(0) : random.value<T>();
      T a = x * scale;
      T b = y * scale;
      Real<T> c = 0;
      T s = 0;
      FORTRAN(rotg)(&a, &b, &c, &s);
      const T conjugate = number<T>(std::real(s), -std::imag(s));
      assert_true(std::abs(c * x + s * y - a / scale) + std::abs(c * y - conjugate * x) <=
                  support::rounding_bound<T>(16));
      assert_true(std::abs(c * c + std::norm(s) - 1) <= support::rounding_bound<T>(8));
    }
  }
}

void modified_rotations_keep_the_weighted_norm() {
  support::Random random(3);
  for (int i = 0; i < 200; ++i) {
    double d1 = std::exp(40 * random.value<double>());
    double d2 = std::exp(40 * random.value<double>());
    double x = random.value<double>();
    double y = random.value<double>();
    const double before = d1 * x * x + d2 * y * y;
    double rotated = x;
    std::array<double, 5> param{};
    cblas_drotmg(&d1, &d2, &rotated, y, param.data());
    cblas_drotm(1, &x, 1, &y, 1, param.data());
    assert_true(std::abs(x / rotated - 1) < 1e-14 && std::abs(d1 * x * x / before - 1) < 1e-14);
    assert_true(d2 * y * y < 1e-28 * before);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {
      TEST_EACH_PRECISION(gemv_without_terms_leaves_y),
      TEST_EACH_PRECISION(gemv_with_a_short_output),
      TEST_EACH_PRECISION(zero_alpha_only_scales_the_output),
      TEST_EACH_PRECISION(the_other_triangle_is_never_written),
      TEST_EACH_PRECISION(the_other_triangle_is_never_read),
      TEST(a_hermitian_diagonal_becomes_real_unless_nothing_is_done),
      TEST_EACH_PRECISION(the_first_extreme_is_found),
      TEST_EACH_PRECISION(norms_neither_overflow_nor_underflow),
      TEST_EACH_PRECISION(subnormal_numbers_count_in_norms),
      TEST_EACH_PRECISION(long_products_are_about_as_accurate_as_openblas),
      TEST(long_sums_are_accurate_and_ignore_the_thread_count),
      TEST(sums_ignore_where_the_vectors_lie<float>),
      TEST(sums_ignore_where_the_vectors_lie<double>),
      TEST_EACH_PRECISION(increments_below_one_follow_netlib),
      TEST(complex_dots_come_back_in_every_form<std::complex<float>>),
      TEST(complex_dots_come_back_in_every_form<Z>),
      TEST(a_row_major_adjoint_leaves_its_input_alone),
      TEST(strides_whose_products_pass_32_bits),
      TEST_EACH_PRECISION(a_tiny_diagonal_is_divided_by),
      TEST_EACH_PRECISION(a_badly_scaled_triangle_is_solved),
      TEST(padding_raises_no_exception<float>),
      TEST(padding_raises_no_exception<double>),
      TEST_EACH_PRECISION(constructed_rotations_zero_the_second_element),
      TEST(modified_rotations_keep_the_weighted_norm),
      TEST(suite::the_executor_ran),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
