// Typed vectors of any increment, and the few operations on one thread that the other routines are made of.
#pragma once

#include <array>

#include "cpu/kernels.h"

namespace gpublas::cpu {

template <class T>
struct Vector {
  T* data;
  Index size;
  Index step = 1;

  static Vector of(const Matrix& row) { return {reinterpret_cast<T*>(row.data), row.cols, row.ld}; }

  T& operator[](Index i) const { return data[i * step]; }
  Vector operator[](Range part) const { return {data + part.begin * step, part.size(), step}; }
  [[nodiscard]] Index bytes() const { return size * Index{sizeof(T)}; }
  [[nodiscard]] Block<T> as_column(bool conjugate = false) const { return {data, size, 1, size, conjugate}; }
  // Of a contiguous vector.
  [[nodiscard]] Real<T>* reals() const { return reinterpret_cast<Real<T>*>(data); }
};

// Room on the stack that, unlike an array of std::complex, is not zeroed. A caller's whole stack may be 32 KiB.
template <class T, Index Bytes = 4096>
class Buffer {
 public:
  static constexpr Index kSize = Bytes / sizeof(T);

  T* data() { return reinterpret_cast<T*>(bytes_.data()); }

  // `x` itself if it is contiguous; otherwise a copy, which must fit.
  Vector<T> gather(Vector<T> x) {
    if (x.step == 1) return x;
    for (Index i = 0; i < x.size; ++i) data()[i] = x[i];
    return {data(), x.size};
  }
  void scatter(Vector<T> x) {
    for (Index i = 0; x.step != 1 && i < x.size; ++i) x[i] = data()[i];
  }

 private:
  alignas(64) std::array<std::byte, Bytes> bytes_;
};

// y += factor x
template <class T>
void add_scaled(Vector<T> x, bool conjugate, T factor, Vector<T> y) {
  if (x.step == 1 && y.step == 1) return kernels<T>().add_columns(x.as_column(conjugate), &factor, y.data);
  for (Index i = 0; i < x.size; ++i) y[i] += multiply(factor, conjugate_if(conjugate, x[i]));
}

template <class T>
T dot(Vector<T> x, bool conjugate, Vector<T> y) {
  T sum{};
  if (x.step == 1 && y.step == 1) {
    kernels<T>().dot_columns(x.as_column(conjugate), y.data, &sum);
  } else {
    for (Index i = 0; i < x.size; ++i) sum += multiply(conjugate_if(conjugate, x[i]), y[i]);
  }
  return sum;
}

template <class T>
void multiply_by(T factor, Vector<T> x) {
  if (x.step != 1) {
    for (Index i = 0; i < x.size; ++i) x[i] = scaled(factor, x[i]);
  } else if (std::imag(factor) == 0) {
    kernels<Real<T>>().scale(x.size * kParts<T>, std::real(factor), x.reals());
  } else {
    kernels<T>().scale(x.size, factor, x.data);
  }
}

// The same, except that zero overwrites whatever was there and one touches nothing.
template <class T>
void apply_beta(T beta, Vector<T> y) {
  if (beta == T(0)) {
    for (Index i = 0; i < y.size; ++i) y[i] = T(0);
  } else if (beta != T(1)) {
    multiply_by(beta, y);
  }
}

// In a wider type, so that no intermediate overflows.
template <class T>
T divide(T x, T y) {
  if constexpr (kComplex<T>) {
    const std::complex<Wider<T>> wide(y);
    return T(multiply(std::complex<Wider<T>>(x), std::conj(wide)) /
             (wide.real() * wide.real() + wide.imag() * wide.imag()));
  } else {
    return x / y;
  }
}

}  // namespace gpublas::cpu
