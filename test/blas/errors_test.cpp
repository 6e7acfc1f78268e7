// Bad arguments reach the program's own handlers, once, with Netlib's numbers, and change nothing.
#include <string>
#include <vector>

#include "support/product.h"

#include "support/cmocka.h"

extern "C" int RowMajorStrg;  // NOLINT(readability-identifier-naming)

namespace {

using support::Interface;
using support::Product;

std::vector<std::string> reports;

template <class T>
void expect_report(Product<T> product, int fortran_position) {
  const std::vector<T> before = product.c.data;
  reports.clear();
  product.run();
  const std::string expected =
      product.interface == Interface::fortran
          ? static_cast<char>(std::toupper(support::kLetter<T>)) + ("GEMM |" + std::to_string(fortran_position))
          : "cblas_" + (support::kLetter<T> + ("gemm|" + std::to_string(fortran_position + 1)));
  assert_int_equal(reports.size(), 1);
  assert_string_equal(reports[0].c_str(), expected.c_str());
  assert_memory_equal(before.data(), product.c.data.data(), before.size() * sizeof(T));
}

template <class T>
void each_bad_argument_is_reported() {
  support::Random random(1);
  for (const Interface interface : {Interface::fortran, Interface::column_major, Interface::row_major}) {
    for (const CBLAS_TRANSPOSE transa : {CblasNoTrans, CblasTrans}) {
      for (const CBLAS_TRANSPOSE transb : {CblasNoTrans, CblasConjTrans}) {
        const auto with = [&](int position, auto spoil) {
          Product<T> product{interface, transa, transb, {3, 4, 5}};
          spoil(product.randomise(random));
          expect_report(product, position);
        };
        with(3, [](auto& product) { product.shape.m = -1; });
        with(4, [](auto& product) { product.shape.n = -1; });
        with(5, [](auto& product) { product.shape.k = -1; });
        with(8, [](auto& product) { --product.a.ld; });
        with(10, [](auto& product) { --product.b.ld; });
        with(13, [](auto& product) { --product.c.ld; });
        with(13, [](auto& product) { product.shape = {0, 0, 0}, product.c.ld = -1; });
      }
    }
  }
}

// Netlib refuses these, but programs that grew up on OpenBLAS or oneMKL make them.
void a_matrix_without_rows_may_have_a_leading_dimension_of_zero() {
  double c = 3;
  const double two = 2;
  const int zero = 0, one = 1;
  reports.clear();
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 1, 0, 1, nullptr, 0, nullptr, 1, 2, &c, 1);
  assert_true(c == 6);
  dgemm_("T", "N", &one, &one, &zero, &two, nullptr, &zero, nullptr, &zero, &two, &c, &one);
  cblas_dsyrk(CblasRowMajor, CblasUpper, CblasNoTrans, 1, 0, 1, nullptr, 0, 2, &c, 1);
  cblas_dgemv(CblasColMajor, CblasNoTrans, 0, 1, 1, nullptr, 0, &two, 1, 0, &c, 1);
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasUnit, 0, 1, 1, nullptr, 0, &c, 0);
  assert_true(c == 24 && reports.empty());
}

void bad_options_are_reported_in_order() {
  double c = 7;
  const int one = 1;
  const auto bad = static_cast<CBLAS_TRANSPOSE>(0);
  reports.clear();
  dgemm_("X", "X", &one, &one, &one, &c, &c, &one, &c, &one, &c, &c, &one);
  dgemm_("N", "", &one, &one, &one, &c, &c, &one, &c, &one, &c, &c, &one);
  cblas_dgemm(static_cast<CBLAS_LAYOUT>(0), bad, bad, 1, 1, 1, 1, &c, 1, &c, 1, 1, &c, 1);
  for (const CBLAS_LAYOUT layout : {CblasColMajor, CblasRowMajor}) {
    cblas_dgemm(layout, bad, bad, -1, 1, 1, 1, &c, 1, &c, 1, 1, &c, 1);
    cblas_dgemm(layout, CblasTrans, bad, -1, 1, 1, 1, &c, 1, &c, 1, 1, &c, 1);
  }
  const std::vector<std::string> expected{"DGEMM |1",      "DGEMM |2",      "cblas_dgemm|1", "cblas_dgemm|2",
                                          "cblas_dgemm|3", "cblas_dgemm|2", "cblas_dgemm|3"};
  assert_true(reports == expected);
  assert_true(c == 7);
}

// Netlib's test programs try each argument of its own routines. These are the others.
void extensions_number_their_arguments_in_order() {
  double c = 7;
  const int one = 1;
  const int bad = -1;
  const int five = 5;
  const std::complex<double> zero;
  reports.clear();
  dgemv_("N", &bad, &one, &c, &c, &one, &c, &one, &c, &c, &one);
  dgemmtr_("X", "X", "N", &one, &one, &c, &c, &one, &c, &one, &c, &c, &one);
  dgemmt_("U", "N", "N", &bad, &one, &c, &c, &one, &c, &one, &c, &c, &one);
  cblas_dgemmtr(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNoTrans, 2, 1, 1, &c, 1, &c, 1, 1, &c, 2);
  cblas_zgemm3m(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, -1, &zero, &c, 1, &c, 1, &zero, &c, 1);
  domatcopy_("X", "N", &one, &one, &c, &c, &one, &c, &one);
  domatcopy_("r", "t", &one, &bad, &c, &c, &one, &c, &one);
  cblas_domatcopy(CblasColMajor, CblasTrans, 1, 2, 1, &c, 1, &c, 1);
  xerbla_array_("DGESV?", &five, &one);
  const std::vector<std::string> expected{
      "DGEMV |2",         "DGEMMTR|1",         "DGEMMT|4",
      "cblas_dgemmtr|11", "cblas_zgemm3m|6",   "DOMATCOPY|1",
      "DOMATCOPY|4",      "cblas_domatcopy|9", "DGESV" + std::string(27, ' ') + "|1"};
  assert_true(reports == expected);
  assert_true(c == 7);
}

void a_bad_batch_computes_none_of_its_products() {
  double c = 7;
  const double two = 2;
  std::array inputs{&two, &two};
  std::array outputs{&c, &c};
  const std::array ones{1, 1};
  const std::array second_bad{1, -1};
  const std::array twos{2.0, 2.0};
  const int groups = 2;
  const int* one = ones.data();
  reports.clear();
  dgemm_batch_("NN", "NN", one, one, second_bad.data(), twos.data(), inputs.data(), one, inputs.data(), one,
               twos.data(), outputs.data(), one, &groups, one);
  dgemm_batch_("NN", "NN", one, one, one, twos.data(), inputs.data(), one, inputs.data(), one, twos.data(),
               outputs.data(), one, &groups, second_bad.data());
  cblas_dgemm_batch_strided(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, 2, &two, 1, 0, &two, 1, 0, 2, &c, 1, 0,
                            2);
  assert_true(reports == (std::vector<std::string>{"DGEMM_BATCH|5", "DGEMM_BATCH|15", "cblas_dgemm_batch_strided|17"}));
  assert_true(c == 7);
}

void netlib_style_handlers_are_told_not_to_renumber() {
  RowMajorStrg = 1;
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, -1, 0, 0, 1, nullptr, 1, nullptr, 1, 1, nullptr, 1);
  assert_int_equal(RowMajorStrg, 0);
}

}  // namespace

void xerbla_(const char* routine, const int* position, size_t routine_length) {
  reports.push_back(std::string(routine, routine_length) + "|" + std::to_string(*position));
}

void cblas_xerbla(int position, const char* routine, const char* /*format*/, ...) {
  reports.push_back(routine + ("|" + std::to_string(position)));
}

int main() {
  const CMUnitTest tests[] = {
      TEST_EACH_PRECISION(each_bad_argument_is_reported),
      TEST(a_matrix_without_rows_may_have_a_leading_dimension_of_zero),
      TEST(bad_options_are_reported_in_order),
      TEST(extensions_number_their_arguments_in_order),
      TEST(a_bad_batch_computes_none_of_its_products),
      TEST(netlib_style_handlers_are_told_not_to_renumber),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
