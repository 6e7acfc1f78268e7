#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <thread>

#include "blas/suite.h"
#include "support/product.h"

#include "support/cmocka.h"

namespace {

using support::Interface;
using support::not_a_number;
using support::number;
using support::Product;
using support::Random;
using support::Shape;

constexpr std::array kInterfaces{Interface::fortran, Interface::column_major, Interface::row_major};
constexpr std::array kTransposes{CblasNoTrans, CblasTrans, CblasConjTrans};

template <class T>
void check(const Product<T>& product, bool gpu_can = true) {
  Product<T> actual = product;
  const suite::OneCall call;
  actual.run();
  const std::string difference = product.difference(actual.c);
  call.verify(gpu_can);
  assert_string_equal(difference.c_str(), "");
}

template <class T>
void assert_all(support::Stored<T>& matrix, T expected) {
  matrix.for_each([&](T element) { assert_true(element == expected); });
}

// Edge cases run in one tile and in many.
template <class T>
void for_small_and_large(int k, auto test) {
  Random random(1);
  for (const int size : {2, suite::many_tiles()}) {
    for (const Interface interface : kInterfaces) {
      test(Product<T>{.interface = interface, .shape = {size, size + 1, k}}.randomise(random, 1));
    }
  }
}

template <class T>
void known_product() {
  Random random(1);
  Product<T> product{.interface = Interface::row_major, .shape = {4, 4, 5}};
  product.randomise(random);
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 5; ++j) product.a.data[i * 5 + j] = product.b.data[j * 4 + i] = number<T>(i + j, 0);
  }
  check(product);
  product.run();
  for (int j = 0; j < 4; ++j) assert_true(product.c.data[j] == number<T>(30 + 10 * j, 0));
}

template <class T>
void every_option() {
  Random random(2);
  for (const Interface interface : kInterfaces) {
    for (const CBLAS_TRANSPOSE transa : kTransposes) {
      for (const CBLAS_TRANSPOSE transb : kTransposes) {
        for (const T beta : {T(0), T(1), number<T>(-0.5, 2)}) {
          check(Product<T>{interface, transa, transb, {37, 29, 41}, number<T>(1.5, -1), beta}.randomise(random, 3));
        }
      }
    }
  }
}

template <class T>
void random_problems() {
  Random random(3);
  for (int i = 0; i < 60; ++i) check(support::random_product<T>(random, suite::many_tiles()));
}

template <class T>
void lopsided_shapes() {
  Random random(4);
  const int large = 40 * suite::many_tiles();
  for (const Shape shape : {Shape{large, 5, 7}, Shape{5, large, 7}, Shape{7, 5, large}, Shape{1, 1, large}}) {
    for (const CBLAS_TRANSPOSE trans : {CblasNoTrans, CblasTrans}) {
      check(Product<T>{.transa = trans, .transb = trans, .shape = shape, .beta = T(2)}.randomise(random, 1));
    }
  }
}

template <class T>
void conjugate_without_transpose() {
  Random random(5);
  check(Product<T>{.transa = CblasConjNoTrans, .shape = {9, 8, 7}}.randomise(random), !support::kComplex<T>);
}

template <class T>
void zero_beta_does_not_read_c() {
  for_small_and_large<T>(2, [](Product<T> product) {
    product.a.fill(1);
    product.b.fill(1);
    product.c.fill(not_a_number<T>());
    const suite::OneCall call;
    product.run();
    call.verify();
    assert_all(product.c, T(2));
  });
}

template <class T>
void no_product_only_scales_c() {
  for (const int k : {0, 2}) {
    for_small_and_large<T>(k, [k](Product<T> product) {
      const suite::OneCall call;
      product.alpha = k == 0 ? not_a_number<T>() : T(0);
      product.a.fill(not_a_number<T>());
      product.b.fill(not_a_number<T>());
      product.c.fill(3);
      product.beta = 2;
      product.run();
      assert_all(product.c, T(6));
      product.c.fill(not_a_number<T>());
      product.beta = 0;
      product.run();
      assert_all(product.c, T(0));
      call.verify_none();
    });
  }
}

template <class T>
void infinity_in_c_survives_beta_one() {
  for_small_and_large<T>(3, [](Product<T> product) {
    product.beta = 1;
    product.c.fill(number<T>(INFINITY, 1));
    product.run();
    product.c.for_each(
        [](T element) { assert_true(std::isinf(std::real(element)) && std::isfinite(std::imag(element))); });
  });
}

template <class T>
void nan_spoils_only_its_row() {
  Random random(6);
  const int n = suite::many_tiles();
  Product<T> product{.shape = {n, n, n}};
  product.randomise(random).a.data[(n - 1) * n + n / 2] = not_a_number<T>();
  product.run();
  for (int i = 0; i < n * n; ++i) assert_int_equal(std::isnan(std::real(product.c.data[i])), i % n == n / 2);
}

// The tests run with NVIDIA_TF32_OVERRIDE=1, which would round these entries to 1.
template <class T>
void identity_is_exact() {
  Random random(7);
  const int n = suite::many_tiles() / 8 * 8;
  const T entry = number<T>(1 + 0x1p-20, -1 - 0x1p-20);
  Product<T> product{.shape = {n, n, n}};
  product.randomise(random).a.fill(entry);
  product.b.fill(0);
  for (int i = 0; i < n; ++i) product.b.data[i * n + i] = 1;
  product.run();
  assert_all(product.c, entry);
}

void empty_products_touch_nothing() {
  const suite::OneCall call;
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 0, 3, 3, 1, nullptr, 1, nullptr, 3, 0, nullptr, 1);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 3, 0, 3, 1, nullptr, 3, nullptr, 1, 0, nullptr, 1);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 3, 3, 3, 0, nullptr, 3, nullptr, 3, 1, nullptr, 3);
  call.verify_none();
}

void option_letters_in_any_case_and_length() {
  const std::array<double, 4> a{1, 2, 3, 4};
  const std::array<double, 4> identity{1, 0, 0, 1};
  const int two = 2;
  const double one = 1;
  const double zero = 0;
  for (const char* trans : {"n", "N", "No transpose", "t", "T", "Transpose", "c", "Conjugate"}) {
    std::array<double, 4> c{};
    dgemm_(trans, trans, &two, &two, &two, &one, a.data(), &two, identity.data(), &two, &zero, c.data(), &two);
    assert_true(c[1] == (*trans == 'n' || *trans == 'N' ? 2 : 3));
  }
}

void complex_arguments_need_only_eight_byte_alignment() {
  alignas(16) std::array<double, 11> numbers{0, 0, 2, 0, 1, 1, 2, 3, 4, 1, 1};
  const suite::OneCall call;
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, &numbers[1], &numbers[5], 1, &numbers[7], 1,
              &numbers[3], &numbers[9], 1);
  call.verify();
  // 2i (1 + 2i)(3 + 4i) + i (1 + i)
  assert_true(numbers[9] == -21 && numbers[10] == -9);
}

void leading_dimensions_whose_products_pass_32_bits() {
  constexpr std::size_t kLd = 1U << 30;
  constexpr std::size_t kBytes = (2 * kLd + 8) * sizeof(double);
  void* mapping = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_true(mapping != MAP_FAILED);
  auto* a = static_cast<double*>(mapping);
  double* c = a + 4;
  for (int i = 0; i < 6; ++i) a[i % 2 + i / 2 * kLd] = i + 1;
  const suite::OneCall call;
  cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, 3, 3, 2, 1, a, kLd, a, kLd, 0, c, kLd);
  call.verify();
  assert_true(c[0] == 5 && c[1 + kLd] == 25 && c[2 * kLd] == 17 && c[2 + 2 * kLd] == 61);
  munmap(mapping, kBytes);
}

// Every second page is protected: touching a gap of C, even to write its own value back, or writing A, would crash.
void gaps_are_never_touched_and_inputs_never_written() {
  constexpr int kRows = 4096 / sizeof(double);
  constexpr int kCols = 24;
  constexpr std::size_t kBytes = std::size_t{4096} * 4 * kCols;
  auto* a = static_cast<double*>(mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  double* c = a + std::ptrdiff_t{2} * kRows;
  constexpr std::ptrdiff_t kLd = std::ptrdiff_t{4} * kRows;
  for (int col = 0; col < kCols; ++col) {
    for (double* column : {a + col * kLd, c + col * kLd}) {
      if (mprotect(column, 4096, PROT_READ | PROT_WRITE) != 0) skip();  // larger pages
      std::fill_n(column, kRows, 1);
    }
    mprotect(a + col * kLd, 4096, PROT_READ);
  }
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kRows, kCols, kCols, 1, a, kLd, a, kLd, 2, c, kLd);
  for (int i = 0; i < kRows * kCols; ++i) assert_true(c[i % kRows + i / kRows * kLd] == kCols + 2);
  munmap(a, kBytes);
}

void changed_operands_are_read_again() {
  Random random(8);
  Product<float> product{.shape = {64, 64, 64}};
  product.randomise(random).b.fill(1);
  for (const float value : {1.0F, 2.0F}) {
    product.a.fill(value);
    product.run();
    assert_all(product.c, 64 * value);
  }
}

void trapped_exceptions_are_not_raised() {
  Random random(9);
  Product<double> product{.shape = {200, 200, 200}};
  product.randomise(random).a.fill(1);
  product.b.fill(1);
  constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  std::feclearexcept(FE_ALL_EXCEPT);
  if (feenableexcept(kTraps) == -1) skip();
  product.run();
  assert_int_equal(fedisableexcept(kTraps), kTraps);
  assert_all(product.c, 200.0);
}

void concurrent_callers() {
  std::array<std::vector<Product<double>>, 8> before;
  Random random(10);
  for (auto& products : before) {
    for (int i = 0; i < 5; ++i) products.push_back(support::random_product<double>(random, suite::many_tiles() / 2));
  }
  auto after = before;
  std::vector<std::jthread> threads;
  threads.reserve(after.size());
  for (auto& products : after)
    threads.emplace_back([&products] { std::ranges::for_each(products, &Product<double>::run); });
  threads.clear();
  for (std::size_t i = 0; i < before.size() * 5; ++i) {
    const std::string difference = before[i / 5][i % 5].difference(after[i / 5][i % 5].c);
    assert_string_equal(difference.c_str(), "");
  }
}

// Its pages are asked for ahead of the downloads, but none beyond it.
void a_new_output_is_filled_and_its_neighbours_left_alone() {
  constexpr int kOrder = 1100, kTerms = 2;
  const std::size_t page = getpagesize(), area = std::size_t{kOrder} * kOrder;
  const std::size_t pages = (area * sizeof(float) + 15) / page + 3;
  void* mapping = mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(mapping, pages * page, MADV_NOHUGEPAGE);
  auto* c = reinterpret_cast<float*>(static_cast<char*>(mapping) + page + 16);
  const std::vector<float> ones(std::size_t{kOrder} * kTerms, 1);
  const suite::OneCall call;
  cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kOrder, kOrder, kTerms, 1, ones.data(), kOrder, ones.data(),
              kTerms, 0, c, kOrder);
  call.verify();
  std::vector<unsigned char> present(pages);
  mincore(mapping, pages * page, present.data());
  assert_true(present.front() == 0 && present.back() == 0);
  assert_true(c[-1] == 0 && c[area] == 0 && std::all_of(c, c + area, [](float sum) { return sum == kTerms; }));
  munmap(mapping, pages * page);
}

void memory_stays_within_its_limits() {
  assert_int_equal(gpublas_counter(GPUBLAS_PINNED_BYTES) > 0, suite::on_gpu());
  assert_true(gpublas_counter(GPUBLAS_PINNED_BYTES) < (256U << 20));
  const char* cap = std::getenv("GPUBLAS_GPU_MEMORY");
  if (cap != nullptr && std::string_view(cap).ends_with('M'))
    assert_true(gpublas_counter(GPUBLAS_DEVICE_BYTES) <= std::stoull(cap) << 20);
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {
      TEST(trapped_exceptions_are_not_raised),  // first, so that it covers starting the GPU
      TEST_EACH_PRECISION(known_product),
      TEST_EACH_PRECISION(every_option),
      TEST_EACH_PRECISION(random_problems),
      TEST_EACH_PRECISION(lopsided_shapes),
      TEST_EACH_PRECISION(conjugate_without_transpose),
      TEST_EACH_PRECISION(zero_beta_does_not_read_c),
      TEST_EACH_PRECISION(no_product_only_scales_c),
      TEST_EACH_PRECISION(infinity_in_c_survives_beta_one),
      TEST_EACH_PRECISION(nan_spoils_only_its_row),
      TEST_EACH_PRECISION(identity_is_exact),
      TEST(empty_products_touch_nothing),
      TEST(option_letters_in_any_case_and_length),
      TEST(complex_arguments_need_only_eight_byte_alignment),
      TEST(leading_dimensions_whose_products_pass_32_bits),
      TEST(gaps_are_never_touched_and_inputs_never_written),
      TEST(changed_operands_are_read_again),
      TEST(a_new_output_is_filled_and_its_neighbours_left_alone),
      TEST(concurrent_callers),
      TEST(memory_stays_within_its_limits),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
