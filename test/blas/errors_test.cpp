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
        with(13, [](auto& product) { product.shape = {0, 0, 0}, product.c.ld = 0; });
      }
    }
  }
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
      TEST(bad_options_are_reported_in_order),
      TEST(netlib_style_handlers_are_told_not_to_renumber),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
