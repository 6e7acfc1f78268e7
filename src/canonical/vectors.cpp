#include "canonical/vectors.h"

#include "cpu/parallel.h"
#include "cpu/vector.h"

namespace gpublas::canonical {
namespace {

void in_parallel(const Matrix& matrix, Index count, Index granule, auto body) {
  cpu::parallel_ranges(count, granule, cpu::threads_for_bytes(matrix.bytes()), body);
}

Phase phase_for(Number product, double squares) {
  const double size = std::abs(product);
  return std::isnormal(size) ? Phase{std::conj(product) / size, size / std::sqrt(squares)} : Phase{};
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
void scale_column(T* column, Index length, Number factor) {
  if (factor != 1.0) cpu::kernels<T>().scale(length, narrowed<T>(factor), column);
}

template <class T>
std::vector<T> fixed_vector_of(Index length) {
  std::vector<T> elements(length);
  std::ranges::transform(fixed_vector(length), elements.begin(), narrowed<T>);
  return elements;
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

void scale_columns(const Matrix& vectors, Precision precision, std::span<const Phase> phases) {
  with_type(precision, [&]<class T>(T) {
    in_parallel(vectors, vectors.cols, 1, [&](Range cols) {
      for (Index j = cols.begin; j < cols.end; ++j) scale_column(&vectors.at<T>(0, j), vectors.rows, phases[j].factor);
    });
  });
}

void scale_rows(const Matrix& adjoints, Precision precision, std::span<const Phase> phases) {
  with_type(precision, [&]<class T>(T) {
    in_parallel(adjoints, adjoints.cols, 1, [&](Range cols) {
      cpu::Buffer<T> buffer;
      T* const factors = buffer.data();
      for_each_step({0, adjoints.rows}, buffer.kSize, [&](Range rows) {
        for (Index i = 0; i < rows.size(); ++i) factors[i] = narrowed<T>(std::conj(phases[rows.begin + i].factor));
        for (Index j = cols.begin; j < cols.end; ++j) {
          T* const part = &adjoints.at<T>(rows.begin, j);
          for (Index i = 0; i < rows.size(); ++i) part[i] = multiply(factors[i], part[i]);
        }
      });
    });
  });
}

// A column is scaled while it is still in the cache. A thread that starts late takes fewer.
std::vector<Phase> orient_columns(const Matrix& vectors, Precision precision) {
  std::vector<Phase> phases(vectors.cols);
  with_type(precision, [&]<class T>(T) {
    const std::vector<T> weights = fixed_vector_of<T>(vectors.rows);
    cpu::parallel_for(vectors.cols, cpu::threads_for_bytes(vectors.bytes()), [&](Index j) {
      const cpu::Vector<T> column{&vectors.at<T>(0, j), vectors.rows};
      T product{};
      cpu::kernels<T>().dot_columns(column.as_column(), weights.data(), &product);
      phases[j] =
          phase_for(product, cpu::kernels<T>().wide_dot(column.size * kParts<T>, column.reals(), column.reals(), 1));
      scale_column(&vectors.at<T>(0, j), vectors.rows, phases[j].factor);
    });
  });
  return phases;
}

// These are singular vectors, which have length 1.
std::vector<Phase> orient_rows(const Matrix& adjoints, Precision precision) {
  constexpr Index kRowsAtOnce = 64;
  std::vector<Phase> phases(adjoints.rows);
  with_type(precision, [&]<class T>(T) {
    const std::vector<T> weights = fixed_vector_of<T>(adjoints.cols);
    std::vector<T> products(adjoints.rows);
    in_parallel(adjoints, adjoints.rows, kRowsAtOnce, [&](Range rows) {
      cpu::kernels<T>().add_columns({&adjoints.at<T>(rows.begin, 0), rows.size(), adjoints.cols, adjoints.ld, false},
                                    weights.data(), &products[rows.begin]);
    });
    for (Index i = 0; i < adjoints.rows; ++i) phases[i] = phase_for(conjugate(products[i]), 1);
  });
  scale_rows(adjoints, precision, phases);
  return phases;
}

std::vector<Number> numbers_in(const Matrix& column, Precision precision) {
  return with_type(precision, [&]<class T>(T) {
    const T* first = reinterpret_cast<const T*>(column.data);
    return std::vector<Number>(first, first + column.rows);
  });
}

}  // namespace gpublas::canonical
