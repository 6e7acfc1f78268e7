#include "process/scenes/calls.h"

#include <cblas.h>
#include <f77lapack.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <tuple>

#include "process/scenes/scene.h"

namespace scenes {
namespace {

template <class T>
constexpr auto either(auto single, auto wide) {
  return std::get < std::is_same_v<T, double> ? 1 : 0 > (std::pair(single, wide));
}
#define BLAS(name) either<T>(cblas_s##name, cblas_d##name)

// Under a sanitizer, working out the expected results would take longer than the calls.
template <class T>
[[gnu::no_sanitize("address", "thread", "undefined")]] void add_multiple(const T* x, T factor, T* y,
                                                                         std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) y[i] += x[i] * factor;
}

template <class T>
class Squares {
 public:
  using Square = std::vector<T>;

  explicit Squares(std::size_t order) : order_(order) {}

  template <class Element>
  [[nodiscard]] Square make(Element element) const {
    Square square(order_ * order_);
    for (std::size_t i = 0; i < square.size(); ++i) square[i] = static_cast<T>(element(i % order_, i / order_));
    return square;
  }

  // a b + beta c
  [[nodiscard]] Square multiply(const Square& a, const Square& b, T beta, Square c) const {
    for (std::size_t i = 0; i < c.size(); ++i) c[i] *= beta;
    for (std::size_t i = 0; i < b.size(); ++i)
      add_multiple(&a[i % order_ * order_], b[i], &c[i / order_ * order_], order_);
    return c;
  }

 private:
  std::size_t order_;
};

template <class T, class Call>
Checked checked(const char* name, const std::vector<T>& before, const std::vector<T>& after, const Call& call) {
  return [=] {
    std::vector<T> output = before;
    call(output.data());
    require(output == after, name);
  };
}

}  // namespace

template <class T>
std::vector<Checked> checked_calls(int order) {
  const int n = order;
  const Squares<T> squares(n);
  std::minstd_rand random(n);
  const auto any = [&](auto, auto) { return static_cast<int>(random() % 5) - 2; };
  const std::vector<T> seed = squares.make(any);
  const std::vector<T> a = squares.make([&](auto i, auto j) { return seed[std::max(i, j) + std::min(i, j) * n]; });
  const std::vector<T> b = squares.make(any);
  const std::vector<T> c = squares.make(any);
  // Its inverse is small and whole too, as are those of its blocks.
  const std::vector<T> lower = squares.make([&](auto i, auto j) {
    return i == j ? 1 : i > j && j % 2 < i % 2 ? a[i + j * n] : 0;
  });

  const std::vector<T> general = squares.multiply(a, b, 2, c);
  const std::vector<T> squared = squares.multiply(a, a, 2, c);
  const std::vector<T> half = squares.make([&](auto i, auto j) { return (i >= j ? squared : c)[i + j * n]; });
  const std::vector<T> column = squares.make([&](auto i, auto j) { return (j == 0 ? general : c)[i + j * n]; });
  const std::vector<T> applied = squares.multiply(lower, c, 0, c);
  const std::vector<T> sum = squares.make([&](auto i, auto j) { return 3 * a[i + j * n] + c[i + j * n]; });
  const std::vector<T> dot{std::inner_product(a.begin(), a.end(), b.begin(), T(0))};

  constexpr auto kCol = CblasColMajor;
  constexpr auto kN = CblasNoTrans;
  const auto triangular = [=](auto routine) {
    return [=](T* x) { routine(kCol, CblasLeft, CblasLower, kN, CblasUnit, n, n, 1, lower.data(), n, x, n); };
  };
  return {
      checked("gemm", c, general,
              [=](T* x) {
                BLAS(gemm)
                (kCol, kN, kN, n, n, n, 1, a.data(), n, b.data(), n, 2, x, n);
              }),
      checked("symm", c, general,
              [=](T* x) {
                BLAS(symm)
                (kCol, CblasLeft, CblasUpper, n, n, 1, a.data(), n, b.data(), n, 2, x, n);
              }),
      checked("syrk", c, half,
              [=](T* x) {
                BLAS(syrk)
                (kCol, CblasLower, kN, n, n, 1, a.data(), n, 2, x, n);
              }),
      checked("trmm", c, applied, triangular(BLAS(trmm))),
      checked("trsm", applied, c, triangular(BLAS(trsm))),
      checked("batch", c, general,
              [=](T* x) {
                BLAS(gemm_batch_strided)(kCol, kN, kN, n, 1, n, 1, a.data(), n, 0, b.data(), n, n, 2, x, n, n, n);
              }),
      checked("gemv", c, column,
              [=](T* x) {
                BLAS(gemv)
                (kCol, kN, n, n, 1, a.data(), n, b.data(), 1, 2, x, 1);
              }),
      checked("axpy", c, sum,
              [=](T* x) {
                BLAS(axpy)
                (n * n, 3, a.data(), 1, x, 1);
              }),
      checked("dot", {T(0)}, dot, [=](T* x) { *x = BLAS(dot)(n * n, a.data(), 1, b.data(), 1); }),
  };
}

template std::vector<Checked> checked_calls<float>(int);
template std::vector<Checked> checked_calls<double>(int);

void product(int order) {
  const std::vector<double> ones(static_cast<std::size_t>(order) * order, 1);
  std::vector<double> c = ones;
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, order, order, order, 1, ones.data(), order, ones.data(), order,
              2, c.data(), order);
  require(std::ranges::count(c, order + 2) == std::ssize(c), "product");
}

void solve(int order) {
  const std::vector<double> matrix = Squares<double>(order).make([](auto i, auto j) { return i == j ? 2 : 1; });
  std::vector<double> a = matrix, b(order, order + 1), work = matrix;
  std::vector<int> pivots(order);
  const int one = 1, length = order * order;
  int info = 1;
  dgesv_(&order, &one, a.data(), &order, pivots.data(), b.data(), &order, &info);
  require(info == 0 && std::ranges::all_of(b, [](double x) { return std::abs(x - 1) < 1e-9; }), "gesv");
  a = matrix;
  dgeqrf_(&order, &order, a.data(), &order, b.data(), work.data(), &length, &info);
  double determinant = 1;
  for (std::size_t i = 0; i < a.size(); i += order + 1) determinant *= std::abs(a[i]);
  require(info == 0 && std::abs(determinant / (order + 1) - 1) < 1e-9, "geqrf");
}

}  // namespace scenes
