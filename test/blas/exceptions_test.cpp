// A call on the GPU raises the floating-point exceptions that its arithmetic would, and no others.
#include <algorithm>
#include <cfenv>
#include <functional>
#include <map>
#include <string>

#include "blas/placed.h"
#include "blas/suite.h"
#include "support/by_precision.h"

#include "support/cmocka.h"

namespace {

using support::Real;

constexpr int kFlags = FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO;
const int kOne = 1;

// Three square matrices, or vectors, that begin as ones.
template <class T>
struct Operands {
  using Limits = std::numeric_limits<Real<T>>;
  static constexpr Real<T> kHuge = Limits::max() / 4 * 3, kInfinity = Limits::infinity(), kNan = Limits::quiet_NaN();

  explicit Operands(int order = suite::many_tiles() / 2)
      : n(order), length(n * n), a(length, T(1)), b(length, T(1)), c(length, T(1)) {}

  [[nodiscard]] std::size_t at(int row, int col) const { return row + std::size_t(col) * n; }

  void expect(int flags, const std::string& routine, suite::Memory of_output = suite::Memory::pageable) {
    const suite::Placed output(c, of_output);
    const auto before = gpublas_counter(GPUBLAS_GPU_CALLS);
    std::feclearexcept(FE_ALL_EXCEPT);
    call(routine, output.data<T>());
    int raised = std::fetestexcept(kFlags);
    assert_true(gpublas_counter(GPUBLAS_GPU_CALLS) > before);
    // Complex arithmetic multiplies an infinity by zeros on the way.
    if (support::kComplex<T> && flags != 0) raised &= flags | ~FE_INVALID;
    if (raised != flags) fail_msg("%s raises %#x and not %#x", routine.c_str(), raised, flags);
  }

  void call(const std::string& routine, T* out) {
    const T *x = a.data(), *y = b.data();
    const int half = n / 2, two = 2, stride = half * n;
    const std::map<std::string, std::function<void()>> calls{
        {"gemm",
         [&] {
           FORTRAN(gemm)
           ("N", "N", &n, &n, &n, &alpha, x, &n, y, &n, &beta, out, &n);
         }},
        {"gemm TT",
         [&] {
           FORTRAN(gemm)
           ("T", "T", &n, &n, &n, &alpha, x, &n, y, &n, &beta, out, &n);
         }},
        {"gram",
         [&] {
           FORTRAN(gemm)
           ("N", "T", &n, &n, &n, &alpha, x, &n, x, &n, &beta, out, &n);
         }},
        {"batch",
         [&] {
           FORTRAN(gemm_batch_strided)
           ("N", "N", &half, &half, &half, &alpha, x, &n, &stride, y, &n, &stride, &beta, out, &n, &stride, &two);
         }},
        {"gemmtr",
         [&] {
           FORTRAN(gemmtr)
           ("L", "N", "N", &n, &n, &alpha, x, &n, y, &n, &beta, out, &n);
         }},
        {"symm",
         [&] {
           FORTRAN(symm)
           ("L", "L", &n, &n, &alpha, x, &n, y, &n, &beta, out, &n);
         }},
        {"symm R",
         [&] {
           FORTRAN(symm)
           ("R", "L", &n, &n, &alpha, x, &n, y, &n, &beta, out, &n);
         }},
        {"syrk",
         [&] {
           FORTRAN(syrk)
           ("L", "N", &n, &n, &alpha, x, &n, &beta, out, &n);
         }},
        {"syr2k",
         [&] {
           FORTRAN(syr2k)
           ("U", "T", &n, &n, &alpha, x, &n, y, &n, &beta, out, &n);
         }},
        {"gemv",
         [&] {
           FORTRAN(gemv)
           ("N", &n, &n, &alpha, x, &n, y, &kOne, &beta, out, &kOne);
         }},
        {"gemv T",
         [&] {
           FORTRAN(gemv)
           ("T", &n, &n, &alpha, x, &n, y, &kOne, &beta, out, &kOne);
         }},
        {"symv",
         [&] {
           OF_PRECISION(ssymv_, dsymv_, chemv_, zhemv_)
           ("L", &n, &alpha, x, &n, y, &kOne, &beta, out, &kOne);
         }},
        {"ger",
         [&] {
           OF_PRECISION(sger_, dger_, cgeru_, zgeru_)
           (&n, &n, &alpha, x + n - 1, &n, y, &kOne, out, &n);
         }},
        {"trmm",
         [&] {
           FORTRAN(trmm)
           ("L", "L", "N", "N", &n, &n, &alpha, x, &n, out, &n);
         }},
        {"trsm",
         [&] {
           FORTRAN(trsm)
           ("L", "L", "N", "N", &n, &n, &alpha, x, &n, out, &n);
         }},
        {"trsm R",
         [&] {
           FORTRAN(trsm)
           ("R", "L", "T", "N", &n, &n, &alpha, x, &n, out, &n);
         }},
        {"trsm unit",
         [&] {
           FORTRAN(trsm)
           ("L", "L", "N", "U", &n, &n, &alpha, x, &n, out, &n);
         }},
        {"trsv",
         [&] {
           FORTRAN(trsv)
           ("L", "N", "N", &n, x, &n, out, &kOne);
         }},
        {"axpy",
         [&] {
           FORTRAN(axpy)
           (&length, &alpha, x, &kOne, out, &kOne);
         }},
        {"scal",
         [&] {
           FORTRAN(scal)
           (&length, &alpha, out, &kOne);
         }},
        {"copy",
         [&] {
           FORTRAN(copy)
           (&length, x, &kOne, out, &kOne);
         }},
        {"rot",
         [&] {
           const Real<T> part = 0.75;
           OF_PRECISION(srot_, drot_, csrot_, zdrot_)(&length, a.data(), &kOne, out, &kOne, &part, &part);
         }},
        {"dot",
         [&] {
           OF_PRECISION(sdot_, ddot_, cdotc_, zdotc_)
           (&length, x, &kOne, y, &kOne);
         }},
        {"asum",
         [&] {
           OF_PRECISION(sasum_, dasum_, scasum_, dzasum_)
           (&length, x, &kOne);
         }},
        {"nrm2",
         [&] {
           OF_PRECISION(snrm2_, dnrm2_, scnrm2_, dznrm2_)
           (&length, x, &kOne);
         }},
    };
    calls.at(routine)();
  }

  int n, length;
  std::vector<T> a, b, c;
  T alpha = 2, beta = 0;
};

constexpr std::array kProducts{"gemm", "gemm TT", "gram", "gemmtr", "symm", "symm R",
                               "syrk", "syr2k",   "gemv", "gemv T", "symv", "ger"};

template <class T>
void an_overflow_in_one_line_is_raised() {
  for (const char* routine : kProducts) {
    for (const bool has_nan_elsewhere : {false, true}) {
      Operands<T> own;
      own.a[own.at(own.n - 1, own.n - 1)] = own.kHuge;
      if (has_nan_elsewhere) own.a[own.at(std::string(routine) == "ger" ? own.n - 1 : 1, 1)] = own.kNan;
      own.expect(FE_OVERFLOW, routine);
    }
  }
  for (const char* routine : {"batch", "axpy", "trmm", "scal", "rot", "dot", "asum", "nrm2"}) {
    Operands<T> own;
    const int last = own.n / 2 * 2 - 1;
    for (const std::size_t place : {own.at(0, last), own.at(1, last), own.at(last, last)})
      own.a[place] = own.c[place] = own.kHuge;
    own.expect(FE_OVERFLOW, routine);
  }
}

template <class T>
void what_the_inputs_hold_already_raises_nothing() {
  std::vector<const char*> routines(kProducts.begin(), kProducts.end());
  routines.insert(routines.end(),
                  {"batch", "axpy", "copy", "scal", "rot", "dot", "asum", "trmm", "trsm", "trsm R", "trsv"});
  for (const std::string routine : routines) {
    Operands<T>().expect(0, routine);
    for (const auto operand : {&Operands<T>::a, &Operands<T>::b, &Operands<T>::c}) {
      for (const Real<T> special : {Operands<T>::kNan, Operands<T>::kInfinity}) {
        // Those would subtract infinities, or multiply them by zero.
        if (std::isinf(special) && (support::kComplex<T> || routine.starts_with("tr"))) continue;
        // So does cuBLAS's dsymm, whose results then hold NaN.
        if (std::isinf(special) && routine.starts_with("symm") && sizeof(T) == 8 && operand == &Operands<T>::b)
          continue;
        Operands<T> own;
        own.beta = 1;
        (own.*operand)[own.at(own.n - 1, 2)] = (own.*operand)[3] = special;
        own.expect(0, routine);
      }
    }
  }
  Operands<T> own;
  own.alpha = own.kNan;
  own.expect(0, "gemm");
}

template <class T>
void an_invalid_operation_is_raised() {
  for (const char* routine : {"gemm", "gemmtr", "symm", "gemv", "symv", "batch", "dot"}) {
    Operands<T> own;
    own.a[own.at(3, 2)] = own.kInfinity;
    own.b[2] = own.b[own.at(3, 2)] = -1;
    own.a[own.at(3, 1)] = own.kInfinity;
    own.expect(FE_INVALID, routine);
  }
  Operands<T> own;
  own.a.back() = own.kInfinity;
  own.c.back() = -own.kInfinity;
  own.c.front() = own.kNan;
  own.expect(FE_INVALID, "axpy");
}

// The CPU adds beta C, on threads whose flags the caller would not see.
template <class T>
void scaling_the_old_output_raises_too() {
  Operands<T> own;
  own.beta = 2;
  own.c.back() = own.kHuge;
  own.expect(FE_OVERFLOW, "gemm");
  own.a[own.at(own.n - 1, 0)] = -own.kInfinity;
  own.expect(FE_INVALID, "gemm");
}

template <class T>
void a_pinned_output_is_looked_at() {
  Operands<T> own;
  own.expect(0, "gemm", suite::Memory::pinned);
  own.a.back() = own.kHuge;
  own.expect(FE_OVERFLOW, "gemm", suite::Memory::pinned);
}

template <class T>
void solves_divide_by_zero_and_overflow() {
  for (const char* routine : {"trsm", "trsm R", "trsv", "trsm unit"}) {
    for (const Real<T> pivot : {Real<T>(0), std::numeric_limits<Real<T>>::min()}) {
      Operands<T> own;
      std::ranges::fill(own.a, T(0));
      std::ranges::fill(own.c, T(64));
      for (int i = 0; i < own.n; ++i) own.a[own.at(i, i)] = 1;
      own.a.back() = pivot;
      // It is not in the triangle.
      own.a[own.at(0, 1)] = own.kNan;
      own.expect(std::string(routine) == "trsm unit" ? 0 : pivot == 0 ? FE_DIVBYZERO : FE_OVERFLOW, routine);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {TEST_EACH_PRECISION(an_overflow_in_one_line_is_raised),
                              TEST_EACH_PRECISION(what_the_inputs_hold_already_raises_nothing),
                              TEST_EACH_PRECISION(an_invalid_operation_is_raised),
                              TEST_EACH_PRECISION(scaling_the_old_output_raises_too),
                              TEST_EACH_PRECISION(a_pinned_output_is_looked_at),
                              TEST_EACH_PRECISION(solves_divide_by_zero_and_overflow),
                              TEST(suite::the_executor_ran)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
