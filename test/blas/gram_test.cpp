// A product of an array with its own transpose or adjoint is exactly symmetric or Hermitian on the GPU.
#include <cblas_openblas.h>

#include "blas/placed.h"
#include "blas/suite.h"
#include "support/by_precision.h"

#include "support/cmocka.h"

namespace {

using suite::Memory;
using suite::Placed;
using support::number;
using support::Random;
using support::Real;

template <class T>
T conjugate_if(bool wanted, T value) {
  return number<T>(std::real(value), wanted ? -std::imag(value) : std::imag(value));
}

// `count` column-major products alpha op(X) op(X)' + beta C. Those that are `copied` take a copy of X for the second.
template <class T>
struct Grams {
  int n, k, count = 1;
  bool is_first_transposed = false, is_hermitian = false;
  T alpha = 1, beta = 0;
  bool is_old_symmetric = true;
  Memory of_x = Memory::pageable, of_c = Memory::pageable;
  int copied = -1;

  [[nodiscard]] int ldx() const { return (is_first_transposed ? k : n) + 3; }
  [[nodiscard]] int ldc() const { return n + 2; }
  [[nodiscard]] std::size_t x_size() const { return std::size_t(ldx()) * (is_first_transposed ? n : k); }
  [[nodiscard]] std::size_t c_size() const { return std::size_t(ldc()) * n; }
  [[nodiscard]] std::size_t at(int product, int row, int col) const {
    return product * c_size() + row + std::size_t(col) * ldc();
  }

  void multiply(const T* x, const T* copy, T* c, CBLAS_LAYOUT layout) const {
    const CBLAS_TRANSPOSE turned = is_hermitian ? CblasConjTrans : CblasTrans;
    // A row-major call takes the factors in the other order.
    const bool turns_first = is_first_transposed != (layout == CblasRowMajor);
    const CBLAS_TRANSPOSE first = turns_first ? turned : CblasNoTrans, second = turns_first ? CblasNoTrans : turned;
    using Element = std::conditional_t<support::kComplex<T>, void, T>;
    std::vector<const Element*> a, b;
    std::vector<Element*> outputs;
    for (int i = 0; i < count; ++i) {
      a.push_back(x + i * x_size());
      b.push_back((i == copied ? copy : x) + i * x_size());
      outputs.push_back(c + i * c_size());
    }
    const int x_ld = ldx(), c_ld = ldc();
    CBLAS(gemm_batch)
    (layout, &first, &second, &n, &n, &k, &alpha, a.data(), &x_ld, b.data(), &x_ld, &beta, outputs.data(), &c_ld, 1,
     &count);
  }

  [[nodiscard]] std::vector<T> old_output(Random& random) const {
    std::vector<T> c = random.values<T>(count * c_size());
    for (int i = 0; i < count * n * n; ++i) {
      const int product = i / n / n, row = i % n, col = i / n % n;
      T& own = c[at(product, row, col)];
      if (is_old_symmetric && row < col) own = conjugate_if(is_hermitian, c[at(product, col, row)]);
      if (is_old_symmetric && row == col && is_hermitian) own = std::real(own);
      if (beta == T(0)) own = support::not_a_number<T>();
    }
    return c;
  }

  void check_values(const std::vector<T>& x, const std::vector<T>& old, const std::vector<T>& c, Random& random) const {
    using Wide = std::complex<long double>;
    const auto factor = [&](int product, int line, int term) {
      const std::size_t place =
          is_first_transposed ? term + std::size_t(line) * ldx() : line + std::size_t(term) * ldx();
      return conjugate_if(is_hermitian && is_first_transposed, x[product * x_size() + place]);
    };
    for (int sample = 0; sample < 400; ++sample) {
      const int product = random.between(0, count - 1), row = random.between(0, n - 1);
      const int col = sample % 8 == 0 ? row : random.between(0, n - 1);
      Wide sum;
      for (int term = 0; term < k; ++term)
        sum += Wide(factor(product, row, term)) * Wide(conjugate_if(is_hermitian, factor(product, col, term)));
      const std::size_t place = at(product, row, col);
      sum = Wide(alpha) * sum + (beta == T(0) ? Wide() : Wide(beta) * Wide(old[place]));
      if (!(std::abs(Wide(c[place]) - sum) <= 8 * (k + 2) * support::rounding_bound<T>(k + 4)))
        fail_msg("order %d, %d terms: element (%d, %d) of product %d is wrong", n, k, row, col, product);
    }
  }

  void check(Random& random) const {
    std::vector<T> x = random.values<T>(count * x_size()), copy = x, c = old_output(random);
    const std::vector<T> old = c;
    const Placed input(x, of_x), other(copy, of_x), output(c, of_c);
    const auto before = gpublas_counter(GPUBLAS_GPU_CALLS);
    multiply(input.data<T>(), other.data<T>(), output.data<T>(), random.one_of({CblasColMajor, CblasRowMajor}));
    assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS) - before, count);
    output.fetch();
    check_values(x, old, c, random);
    const bool is_symmetric = is_old_symmetric && (!is_hermitian || (std::imag(alpha) == 0 && std::imag(beta) == 0));
    for (int i = 0; i < count * n * ldc(); ++i) {
      const int product = i / ldc() / n, row = i % ldc(), col = i / ldc() % n;
      if (row >= n) {
        assert_true(c[i] == old[i]);
      } else if (is_symmetric && product != copied && c[i] != conjugate_if(is_hermitian, c[at(product, col, row)])) {
        fail_msg("order %d, %d terms: element (%d, %d) of product %d is not mirrored", n, k, row, col, product);
      }
    }
  }
};

template <class T>
Grams<T> any_grams(Random& random, int largest, int count) {
  const auto size = [&] { return random.between(1, random.one_of({4, largest / 3, largest, largest})); };
  const auto flip = [&] { return random.between(0, 1) == 1; };
  const auto scalar = [&] { return random.one_of<T>({1, Real<T>(-0.3), Real<T>(0.7), number<T>(0.6, -0.9)}); };
  const auto memory = [&] {
    return suite::anywhere() ? random.one_of({Memory::pageable, Memory::pinned, Memory::managed, Memory::device})
                             : Memory::pageable;
  };
  return {.n = size(),
          .k = size(),
          .count = count,
          .is_first_transposed = flip(),
          .is_hermitian = flip(),
          .alpha = scalar(),
          .beta = flip() ? scalar() : T(0),
          .is_old_symmetric = random.between(0, 3) > 0,
          .of_x = suite::anywhere() && random.between(0, 3) == 0 ? Memory::promised : memory(),
          .of_c = memory()};
}

template <class T>
void single_products() {
  Random random(1);
  for (int trial = 0; trial < 24; ++trial) any_grams<T>(random, suite::many_tiles(), 1).check(random);
}

template <class T>
void batches() {
  Random random(2);
  for (int trial = 0; trial < 24; ++trial) {
    Grams<T> grams = any_grams<T>(random, suite::many_tiles() / 10, random.between(2, 40));
    if (trial % 3 == 0) grams.copied = random.between(0, grams.count - 1);
    grams.check(random);
  }
}

// A covariance as PyTorch asks for it, and the same as a batch.
void the_array_travels_once() {
  Random random(3);
  for (const int count : {1, 6}) {
    const int n = suite::many_tiles() / (count == 1 ? 4 : 10);
    const Grams<float> grams{.n = n, .k = 2 * n, .count = count, .is_first_transposed = true};
    const auto before = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
    grams.check(random);
    const auto uploaded = gpublas_counter(GPUBLAS_BYTES_UPLOADED) - before;
    if (!suite::is_set("GPUBLAS_GPU_MEMORY") && !suite::is_set("GPUBLAS_DEVICES"))
      assert_int_equal(uploaded, sizeof(float) * count * grams.n * grams.k);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {TEST_EACH_PRECISION(single_products), TEST_EACH_PRECISION(batches),
                              TEST(the_array_travels_once), TEST(suite::the_executor_ran)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
