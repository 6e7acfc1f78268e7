// Every routine against OpenBLAS, over seeded random shapes, strides, layouts and options, and by each of its names.
// Whatever a routine must not read holds NaN, and must still do so afterwards.
#include <cmath>
#include <functional>
#include <regex>
#include <sstream>

#include "blas/comparison.h"
#include "blas/suite.h"
#include "support/sanitizers.h"

#include "support/cmocka.h"

namespace {

using suite::Comparison;
using suite::Part;
using support::Interface;
using enum Comparison::Use;
using enum Part::Layout;
using Diagonal = Part::Diagonal;
using Result = Comparison::Result;

// Large enough for several threads, and for several blocks in each dimension.
constexpr int kVector = 100'000;
constexpr int kLevel2 = 700;
constexpr int kLevel3 = 330;
constexpr int kTerms = 900;
// Beyond this, the bound on a sum's error would hide a lost term.
constexpr int kSum = 2000;

bool has_gpu_path(const std::string& name) {
  static const std::regex kCpuOnly(".(axpby|[gsht][bp](mv|sv)|trmv|(sy|he|sp|hp)r2?|omatcopy)|s?dsdot");
  return !std::regex_match(name, kCpuOnly);
}

// The wheels' names exist only for the routines that have a GPU path.
suite::Spelling spelling(const std::string& name, int turn) {
  constexpr std::array<suite::Spelling, 5> kSpellings{
      {{"", "_", ""}, {"", "_64_", "64_"}, {"", "_64_", "_64"}, {"scipy_", "_", ""}, {"scipy_", "_64_", "64_"}}};
  return kSpellings[turn % (has_gpu_path(name) ? 5 : 3)];
}

std::uint64_t cpu_calls() { return gpublas_counter(GPUBLAS_HOST_CALLS) + gpublas_counter(GPUBLAS_BUILTIN_CALLS); }

// Under a cap the simulated device's tiles are so small that a comparison takes twice as long.
int trials() {
  const char* cap = std::getenv("GPUBLAS_GPU_MEMORY");
  return support::kSanitized ? 6 : cap != nullptr && std::string_view(cap).ends_with('%') ? 12 : 24;
}

// `names` are the routine's in s, d, c and z, or a dash. arguments(comparison) adds them, and returns the terms in a
// sum.
void compare(const std::string& names, const std::function<int(Comparison&)>& arguments, Result result = Result::none,
             const std::string& oracle = "") {
  std::istringstream words(names);
  for (const char precision : {'s', 'd', 'c', 'z'}) {
    std::string name;
    words >> name;
    if (name == "-") continue;
    support::Random random(precision);
    const std::uint64_t on_gpu_before = gpublas_counter(GPUBLAS_GPU_CALLS);
    const std::uint64_t on_cpu_before = cpu_calls();
    for (int i = 0; i < trials(); ++i) {
      Comparison comparison(precision, static_cast<Interface>(i % 3), random);
      const int terms = arguments(comparison);
      const std::string difference =
          comparison.difference(name, spelling(name, i / 3), oracle.empty() ? name : precision + oracle, result, terms);
      assert_string_equal(difference.c_str(), "");
    }
    const bool on_gpu = suite::on_gpu() && has_gpu_path(name);
    assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS) > on_gpu_before, on_gpu);
    // A vector that runs backwards through GPU memory takes its call to the CPU.
    if (on_gpu && !suite::anywhere()) assert_int_equal(cpu_calls(), on_cpu_before);
  }
}

// A length and two vectors, with other arguments before or after the vectors.
auto on_pair(Comparison::Use x_use, Comparison::Use y_use, void (*before)(Comparison&) = nullptr,
             void (*after)(Comparison&) = nullptr) {
  return [=](Comparison& t) {
    const int n = t.size(y_use == read ? kSum : kVector);
    if (before != nullptr) before(t);
    t.vector(n, x_use);
    t.vector(n, y_use);
    if (after != nullptr) after(t);
    return y_use == read ? n : 2;
  };
}

void vector_updates() {
  compare("saxpy daxpy caxpy zaxpy", on_pair(read, updated, [](Comparison& t) { t.alpha(); }));
  compare("scopy dcopy ccopy zcopy", on_pair(read, overwritten));
  compare("sswap dswap cswap zswap", on_pair(updated, updated));
  compare("srot drot csrot zdrot",
          on_pair(updated, updated, nullptr, [](Comparison& t) { t.alpha(true), t.alpha(true); }));
  compare("srotm drotm - -", on_pair(updated, updated, nullptr, [](Comparison& t) {
            t.reals({t.random.between(-2, 1) * 1.0, 0.3, -0.9, 0.7, 0.6});
          }));
  compare("saxpby daxpby caxpby zaxpby", [](Comparison& t) {
    const int n = t.size(kVector);
    t.alpha();
    t.vector(n, read);
    t.vector(n, t.beta());
    return 2;
  });
  for (const bool real : {false, true}) {
    compare(real ? "- - csscal zdscal" : "sscal dscal cscal zscal", [real](Comparison& t) {
      const int n = t.size(kVector);
      t.alpha(real);
      t.vector(n, updated, false);
      return 1;
    });
  }
}

void reductions() {
  compare("sdot ddot - -", on_pair(read, read), Result::real);
  compare("dsdot - - -", on_pair(read, read), Result::wide);
  compare("sdsdot - - -", on_pair(read, read, [](Comparison& t) { t.alpha(); }), Result::real);
  compare("- - cdotu zdotu", on_pair(read, read), Result::complex);
  compare("- - cdotc zdotc", on_pair(read, read), Result::complex);
  const auto of_one = [](int largest) {
    return [largest](Comparison& t) {
      const int n = t.size(largest);
      t.vector(n, read, false);
      return n;
    };
  };
  compare("snrm2 dnrm2 scnrm2 dznrm2", of_one(kSum), Result::real);
  compare("sasum dasum scasum dzasum", of_one(kSum), Result::real);
  compare("isamax idamax icamax izamax", of_one(kVector), Result::position);
  compare("isamin idamin icamin izamin", of_one(kVector), Result::position);
}

int band_width(Comparison& t) { return t.integer(t.random.between(0, t.random.one_of({2, 40, 300}))); }

Part triangle(char uplo, Part::Layout layout, Diagonal diagonal, int width = Part::kAll) {
  return {layout, uplo == 'L' ? width : 0, uplo == 'U' ? width : 0, diagonal};
}
Diagonal triangular(char diag) { return diag == 'U' ? Diagonal::unit : Diagonal::dominant; }
// A dominant triangle's n terms add up to a small constant, so its error is that of this many terms of size 1.
int triangular_terms(int n) { return 4 * static_cast<int>(std::sqrt(n)); }

void general_matrix_vector() {
  for (const Part::Layout layout : {full, band}) {
    compare(layout == full ? "sgemv dgemv cgemv zgemv" : "sgbmv dgbmv cgbmv zgbmv", [layout](Comparison& t) {
      t.layout();
      const bool plain = t.trans() == 'N';
      const int m = t.size(kLevel2);
      const int n = t.size(kLevel2);
      const Part part = layout == full ? Part() : Part{band, band_width(t), band_width(t)};
      t.alpha();
      t.matrix(m, n, read, part);
      t.vector(plain ? n : m, read);
      t.vector(plain ? m : n, t.beta());
      return plain ? n : m;
    });
  }
}

void symmetric_matrix_vector() {
  const auto symv = [](Part::Layout layout) {
    return [layout](Comparison& t) {
      t.layout();
      const char uplo = t.uplo();
      const int n = t.size(kLevel2);
      const Part part = triangle(uplo, layout, Diagonal::real, layout == band ? band_width(t) : Part::kAll);
      t.alpha();
      t.matrix(n, n, read, part);
      t.vector(n, read);
      t.vector(n, t.beta());
      return n;
    };
  };
  compare("ssymv dsymv chemv zhemv", symv(full));
  compare("ssbmv dsbmv chbmv zhbmv", symv(band));
  compare("sspmv dspmv chpmv zhpmv", symv(packed));
}

void triangular_matrix_vector() {
  const auto trmv = [](Part::Layout layout) {
    return [layout](Comparison& t) {
      t.layout();
      const char uplo = t.uplo();
      t.trans();
      const char diag = t.diag();
      const int n = t.size(kLevel2);
      t.matrix(n, n, read, triangle(uplo, layout, triangular(diag), layout == band ? band_width(t) : Part::kAll));
      t.vector(n, updated);
      return triangular_terms(n);
    };
  };
  for (const char* names : {"strmv dtrmv ctrmv ztrmv", "strsv dtrsv ctrsv ztrsv"}) compare(names, trmv(full));
  for (const char* names : {"stbmv dtbmv ctbmv ztbmv", "stbsv dtbsv ctbsv ztbsv"}) compare(names, trmv(band));
  for (const char* names : {"stpmv dtpmv ctpmv ztpmv", "stpsv dtpsv ctpsv ztpsv"}) compare(names, trmv(packed));
}

void rank_updates() {
  for (const char* names : {"sger dger cgeru zgeru", "- - cgerc zgerc"}) {
    compare(names, [](Comparison& t) {
      t.layout();
      const int m = t.size(kLevel2);
      const int n = t.size(kLevel2);
      t.alpha();
      t.vector(m, read);
      t.vector(n, read);
      t.matrix(m, n, updated);
      return 1;
    });
  }
  const auto syr = [](Part::Layout layout, int vectors) {
    return [=](Comparison& t) {
      t.layout();
      const char uplo = t.uplo();
      const int n = t.size(kLevel2);
      t.alpha(vectors == 1);
      for (int i = 0; i < vectors; ++i) t.vector(n, read);
      t.matrix(n, n, updated, triangle(uplo, layout, Diagonal::real));
      return vectors;
    };
  };
  compare("ssyr dsyr cher zher", syr(full, 1));
  compare("sspr dspr chpr zhpr", syr(packed, 1));
  compare("ssyr2 dsyr2 cher2 zher2", syr(full, 2));
  compare("sspr2 dspr2 chpr2 zhpr2", syr(packed, 2));
}

// The matrix X for which op(X) has these rows and columns.
void operand(Comparison& t, char trans, int rows, int cols, Comparison::Use use = read) {
  t.matrix(trans == 'N' ? rows : cols, trans == 'N' ? cols : rows, use);
}

// Older versions of OpenBLAS have no gemmtr, so its oracle is gemm, of whose result one triangle counts.
void general_products() {
  const auto gemm = [](bool one_triangle) {
    return [one_triangle](Comparison& t) {
      t.layout();
      const Part part = one_triangle ? triangle(t.uplo(), full, Diagonal::ordinary) : Part();
      if (one_triangle) t.withhold_last();
      const char transa = t.trans();
      const char transb = t.trans();
      const int m = t.size(kLevel3);
      if (one_triangle) t.repeat_last();
      const int n = one_triangle ? m : t.size(kLevel3);
      const int k = t.size(kTerms);
      t.alpha();
      operand(t, transa, m, k);
      operand(t, transb, k, n);
      t.matrix(m, n, t.beta(), part);
      return k;
    };
  };
  compare("sgemm dgemm cgemm zgemm", gemm(false));
  compare("- - cgemm3m zgemm3m", gemm(false), Result::none, "gemm");
  compare("sgemmtr dgemmtr cgemmtr zgemmtr", gemm(true), Result::none, "gemm");
  compare("sgemmt dgemmt cgemmt zgemmt", gemm(true), Result::none, "gemm");
}

void symmetric_products() {
  for (const bool hermitian : {false, true}) {
    compare(hermitian ? "- - chemm zhemm" : "ssymm dsymm csymm zsymm", [hermitian](Comparison& t) {
      t.layout();
      const bool left = t.side() == 'L';
      const char uplo = t.uplo();
      const int m = t.size(left ? kTerms : kLevel3);
      const int n = t.size(left ? kLevel3 : kTerms);
      t.alpha();
      t.matrix(left ? m : n, left ? m : n, read, triangle(uplo, full, hermitian ? Diagonal::real : Diagonal::ordinary));
      t.matrix(m, n, read);
      t.matrix(m, n, t.beta());
      return left ? m : n;
    });
  }
}

void rank_k_updates() {
  const auto syrk = [](bool hermitian, int operands) {
    return [=](Comparison& t) {
      t.layout();
      const char uplo = t.uplo();
      const char trans = t.trans(hermitian ? "NC" : t.is_complex() ? "NT" : "NTC");
      const int n = t.size(kLevel3);
      const int k = t.size(kTerms);
      t.alpha(hermitian && operands == 1);
      for (int i = 0; i < operands; ++i) operand(t, trans, n, k);
      t.matrix(n, n, t.beta(hermitian), triangle(uplo, full, hermitian ? Diagonal::real : Diagonal::ordinary));
      return operands * k;
    };
  };
  compare("ssyrk dsyrk csyrk zsyrk", syrk(false, 1));
  compare("- - cherk zherk", syrk(true, 1));
  compare("ssyr2k dsyr2k csyr2k zsyr2k", syrk(false, 2));
  compare("- - cher2k zher2k", syrk(true, 2));
}

void triangular_products_and_solves() {
  for (const char* names : {"strmm dtrmm ctrmm ztrmm", "strsm dtrsm ctrsm ztrsm"}) {
    compare(names, [](Comparison& t) {
      t.layout();
      const bool left = t.side() == 'L';
      const char uplo = t.uplo();
      t.trans();
      const char diag = t.diag();
      const int m = t.size(left ? kLevel2 : kLevel3);
      const int n = t.size(left ? kLevel3 : kLevel2);
      t.alpha();
      t.matrix(left ? m : n, left ? m : n, read, triangle(uplo, full, triangular(diag)));
      t.matrix(m, n, updated);
      return triangular_terms(left ? m : n);
    });
  }
}

void matrix_copies() {
  compare("somatcopy domatcopy comatcopy zomatcopy", [](Comparison& t) {
    t.order();
    const char trans = t.trans();
    const int rows = t.size(kLevel3);
    const int cols = t.size(kLevel3);
    t.alpha();
    t.matrix(rows, cols, read);
    operand(t, trans, rows, cols, overwritten);
    return 1;
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {
      TEST(vector_updates),
      TEST(reductions),
      TEST(general_matrix_vector),
      TEST(symmetric_matrix_vector),
      TEST(triangular_matrix_vector),
      TEST(rank_updates),
      TEST(general_products),
      TEST(symmetric_products),
      TEST(rank_k_updates),
      TEST(triangular_products_and_solves),
      TEST(matrix_copies),
      TEST(suite::the_executor_ran),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
