#include "canonical/vectors.h"

#include <array>

#include "cpu/parallel.h"
#include "cpu/vector.h"

namespace gpublas::canonical {
namespace {

void in_parallel(const Matrix& matrix, Index count, Index granule, auto body) {
  cpu::parallel_ranges(count, granule, cpu::threads_for_bytes(matrix.bytes()), body);
}

Turn turn_for(Number product, double squares) {
  const double size = std::abs(product);
  return std::isnormal(size) ? Turn{std::conj(product) / size, size / std::sqrt(squares)} : Turn{};
}

// The sums have lanes, so that the compiler can use vector instructions. `weights` has each once for each part of a T.
template <class T>
Turn turn_for(const T* column, std::span<const double> weights) {
  constexpr Index kLanes = 8;
  const auto* parts = reinterpret_cast<const Real<T>*>(column);
  std::array<double, kLanes> products{}, squares{};
  const auto add = [&](Index first, Index count) {
    for (Index lane = 0; lane < count; ++lane) {
      const double part = parts[first + lane];
      products[lane] += weights[first + lane] * part;
      squares[lane] += part * part;
    }
  };
  const Index rest = std::ssize(weights) % kLanes, whole = std::ssize(weights) - rest;
  for (Index first = 0; first < whole; first += kLanes) add(first, kLanes);
  add(whole, rest);
  std::array<double, 2> product{};
  double all_squares = 0;
  for (Index lane = 0; lane < kLanes; ++lane) {
    product[lane % kParts<T>] += products[lane];
    all_squares += squares[lane];
  }
  return turn_for({product[0], product[1]}, all_squares);
}

template <class T>
T narrowed(Number factor) {
  if constexpr (kComplex<T>) {
    return T(factor);
  } else {
    return static_cast<T>(factor.real());
  }
}

template <class T>
void turn(T* column, Index length, Number factor) {
  if (factor == 1.0) return;
  const T own = narrowed<T>(factor);
  for (Index i = 0; i < length; ++i) column[i] = multiply(own, column[i]);
}

}  // namespace

// SplitMix64. No element is near zero, since a vector may have just one of its own.
std::vector<double> fixed_vector(Index length) {
  std::vector<double> elements(length);
  for (std::uint64_t state = 0; double& element : elements) {
    std::uint64_t bits = state += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    const double uniform = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
    element = uniform + std::copysign(0.5, uniform);
  }
  return elements;
}

void turn_columns(const Matrix& vectors, Precision precision, std::span<const Turn> turns) {
  with_type(precision, [&]<class T>(T) {
    in_parallel(vectors, vectors.cols, 1, [&](Range cols) {
      for (Index j = cols.begin; j < cols.end; ++j) turn(&vectors.at<T>(0, j), vectors.rows, turns[j].factor);
    });
  });
}

void turn_rows(const Matrix& adjoints, Precision precision, std::span<const Turn> turns) {
  with_type(precision, [&]<class T>(T) {
    in_parallel(adjoints, adjoints.cols, 1, [&](Range cols) {
      cpu::Buffer<T> buffer;
      T* const factors = buffer.data();
      for_each_step({0, adjoints.rows}, buffer.kSize, [&](Range rows) {
        for (Index i = 0; i < rows.size(); ++i) factors[i] = narrowed<T>(std::conj(turns[rows.begin + i].factor));
        for (Index j = cols.begin; j < cols.end; ++j) {
          T* const part = &adjoints.at<T>(rows.begin, j);
          for (Index i = 0; i < rows.size(); ++i) part[i] = multiply(factors[i], part[i]);
        }
      });
    });
  });
}

// A column is turned while it is still in the cache.
std::vector<Turn> orient_columns(const Matrix& vectors, Precision precision) {
  std::vector<Turn> turns(vectors.cols);
  with_type(precision, [&]<class T>(T) {
    std::vector<double> weights;
    weights.reserve(vectors.rows * kParts<T>);
    for (const double element : fixed_vector(vectors.rows)) weights.insert(weights.end(), kParts<T>, element);
    in_parallel(vectors, vectors.cols, 1, [&](Range cols) {
      for (Index j = cols.begin; j < cols.end; ++j) {
        turns[j] = turn_for(&vectors.at<T>(0, j), weights);
        turn(&vectors.at<T>(0, j), vectors.rows, turns[j].factor);
      }
    });
  });
  return turns;
}

// These are singular vectors, which have length 1.
std::vector<Turn> orient_rows(const Matrix& adjoints, Precision precision) {
  constexpr Index kRowsAtOnce = 64;
  std::vector<Turn> turns(adjoints.rows);
  const std::vector<double> weights = fixed_vector(adjoints.cols);
  with_type(precision, [&]<class T>(T) {
    using Sum = std::conditional_t<kComplex<T>, Number, double>;
    std::vector<Sum> products(adjoints.rows);
    in_parallel(adjoints, adjoints.rows, kRowsAtOnce, [&](Range rows) {
      for (Index j = 0; j < adjoints.cols; ++j) {
        for (Index i = rows.begin; i < rows.end; ++i) products[i] += weights[j] * Sum(adjoints.at<T>(i, j));
      }
    });
    for (Index i = 0; i < adjoints.rows; ++i) turns[i] = turn_for(std::conj(products[i]), 1);
  });
  turn_rows(adjoints, precision, turns);
  return turns;
}

std::vector<Number> numbers_in(const Matrix& column, Precision precision) {
  return with_type(precision,
                   [&]<class T>(T) { return std::vector<Number>(&column.at<T>(0, 0), &column.at<T>(column.rows, 0)); });
}

}  // namespace gpublas::canonical
