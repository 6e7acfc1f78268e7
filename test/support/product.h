// One GEMM problem: its arguments, its data, the ways to call it, and the check against OpenBLAS.
#pragma once

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "support/by_precision.h"
#include "support/interface.h"
#include "support/numbers.h"
#include "support/openblas.h"

namespace support {

struct Shape {
  int m, n, k;
};

inline const char* letter_of(CBLAS_TRANSPOSE trans) { return &"NTC"[trans - CblasNoTrans]; }

// Real by value, complex by address.
template <class T>
auto cblas_scalar(const T& value) {
  if constexpr (kComplex<T>) {
    return &value;
  } else {
    return value;
  }
}

// A matrix as a caller holds it: `lines` runs of `length` elements, `ld` apart.
template <class T>
struct Stored {
  int length = 0, lines = 0, ld = 1;
  std::vector<T> data;

  Stored() = default;
  // The gaps hold NaN, so reading one shows in the result.
  Stored(int rows, int cols, bool by_rows, int padding, Random& random)
      : length(by_rows ? cols : rows),
        lines(by_rows ? rows : cols),
        ld(std::max(1, length + padding)),
        data(static_cast<std::size_t>(ld) * lines + 1, not_a_number<T>()) {
    for_each([&](T& element) { element = random.value<T>(); });
  }

  void for_each(auto visit) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (is_element(i)) visit(data[i]);
    }
  }
  void fill(T value) {
    for_each([&](T& element) { element = value; });
  }
  [[nodiscard]] bool is_element(std::size_t i) const {
    return static_cast<int>(i % ld) < length && static_cast<int>(i / ld) < lines;
  }
  [[nodiscard]] Stored<double> magnitudes() const {
    Stored<double> result;
    std::tie(result.length, result.lines, result.ld) = std::tie(length, lines, ld);
    for (const T& element : data) result.data.push_back(std::abs(element));
    return result;
  }
};

template <class T>
struct Product {
  Interface interface = Interface::column_major;
  CBLAS_TRANSPOSE transa = CblasNoTrans, transb = CblasNoTrans;
  Shape shape{};
  T alpha{1}, beta{0};
  Stored<T> a{}, b{}, c{};

  // Gives the operands their sizes and random values.
  Product& randomise(Random& random, int padding = 0) {
    const auto by_rows = [&](CBLAS_TRANSPOSE trans) {
      return (interface == Interface::row_major) != (trans == CblasTrans || trans == CblasConjTrans);
    };
    a = {shape.m, shape.k, by_rows(transa), padding, random};
    b = {shape.k, shape.n, by_rows(transb), 2 * padding, random};
    c = {shape.m, shape.n, by_rows(CblasNoTrans), padding, random};
    return *this;
  }

  void run() {
    if (interface != Interface::fortran) return run_cblas(CBLAS(gemm));
    FORTRAN(gemm)
    (letter_of(transa), letter_of(transb), &shape.m, &shape.n, &shape.k, &alpha, a.data.data(), &a.ld, b.data.data(),
     &b.ld, &beta, c.data.data(), &c.ld);
  }

  void run_openblas() {
    run_cblas(
        of_precision<T>(OPENBLAS(cblas_sgemm), OPENBLAS(cblas_dgemm), OPENBLAS(cblas_cgemm), OPENBLAS(cblas_zgemm)));
  }

  // Empty if `result` is what this product should make of C, else the first difference.
  [[nodiscard]] std::string difference(const Stored<T>& result) const {
    Product expected = *this;
    expected.run_openblas();
    // Each element, from either library, is within gamma(k + 2) (|alpha| |A| |B| + |beta| |C|) of the exact value,
    // in any order of summation. Complex products round more, by a factor of 2 sqrt(2) at most.
    Product<double> scale{interface,      transa,         transb,         shape,         std::abs(alpha),
                          std::abs(beta), a.magnitudes(), b.magnitudes(), c.magnitudes()};
    scale.run_openblas();
    const double tolerance = 2 * (kComplex<T> ? 3 : 1) * rounding_bound<T>(shape.k + 2);
    for (std::size_t i = 0; i < c.data.size(); ++i) {
      const bool right = c.is_element(i) ? std::abs(result.data[i] - expected.c.data[i]) <= tolerance * scale.c.data[i]
                                         : same_bits(result.data[i], c.data[i]);
      if (!right) return describe() + ": wrong at offset " + std::to_string(i);
    }
    return {};
  }

  [[nodiscard]] std::string describe() const {
    std::string text = kLetter<T> + std::string("gemm, interface, transa, transb, m, n, k, ldc =");
    for (const int value : {static_cast<int>(interface), +transa, +transb, shape.m, shape.n, shape.k, c.ld}) {
      text += " " + std::to_string(value);
    }
    return text;
  }

 private:
  void run_cblas(auto gemm) {
    gemm(interface == Interface::row_major ? CblasRowMajor : CblasColMajor, transa, transb, shape.m, shape.n, shape.k,
         cblas_scalar(alpha), a.data.data(), a.ld, b.data.data(), b.ld, cblas_scalar(beta), c.data.data(), c.ld);
  }
};

// Any options, with a shape that is often lopsided.
template <class T>
Product<T> random_product(Random& random, int largest) {
  const auto size = [&] { return random.between(1, random.one_of({3, largest / 4, largest, largest})); };
  const auto trans = [&] { return random.one_of({CblasNoTrans, CblasTrans, CblasConjTrans}); };
  Product<T> product{
      .interface = random.one_of({Interface::fortran, Interface::column_major, Interface::row_major}),
      .transa = trans(),
      .transb = trans(),
      .shape = {size(), size(), size()},
      .alpha = random.one_of({T(1), T(-1), random.value<T>()}),
      .beta = random.one_of({T(0), T(1), random.value<T>()}),
  };
  return product.randomise(random, random.one_of({0, 0, 1, 7}));
}

}  // namespace support
