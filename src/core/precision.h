// The four BLAS number types, as values. Types appear only at the edges: entry points and arithmetic loops.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace gpublas {

using Index = std::int64_t;

enum class Precision : std::uint8_t { s, d, c, z };
inline constexpr std::size_t kPrecisions = 4;

template <class T>
inline constexpr Precision kPrecisionOf = std::is_same_v<T, float>                 ? Precision::s
                                          : std::is_same_v<T, double>              ? Precision::d
                                          : std::is_same_v<T, std::complex<float>> ? Precision::c
                                                                                   : Precision::z;

// Calls `f` with a zero of the precision's type.
template <class F>
constexpr decltype(auto) with_type(Precision precision, F&& f) {
  switch (precision) {
    case Precision::s: return f(float{});
    case Precision::d: return f(double{});
    case Precision::c: return f(std::complex<float>{});
    case Precision::z: break;
  }
  return f(std::complex<double>{});
}

constexpr bool is_complex(Precision precision) { return precision == Precision::c || precision == Precision::z; }
constexpr bool is_double(Precision precision) { return precision == Precision::d || precision == Precision::z; }

constexpr Precision precision_of(bool complex, bool doubled) {
  if (complex) return doubled ? Precision::z : Precision::c;
  return doubled ? Precision::d : Precision::s;
}
constexpr Precision real_of(Precision precision) { return precision_of(false, is_double(precision)); }
constexpr Precision single_of(Precision precision) { return precision_of(is_complex(precision), false); }
constexpr Precision double_of(Precision precision) { return precision_of(is_complex(precision), true); }
// In bytes.
constexpr Index size_of(Precision precision) {
  return Index{is_double(precision) ? 8 : 4} * (is_complex(precision) ? 2 : 1);
}

template <class T>
inline constexpr bool kComplex = is_complex(kPrecisionOf<T>);
template <class T>
using Real = std::conditional_t<is_double(kPrecisionOf<T>), double, float>;
// How many reals make one T.
template <class T>
inline constexpr int kParts = kComplex<T> ? 2 : 1;

// A real type in which squares of T neither overflow nor underflow.
template <class T>
using Wider = std::conditional_t<is_double(kPrecisionOf<T>), long double, double>;

// Fortran's product: C++'s adds a slow repair of infinite results that BLAS does not make.
template <class T>
constexpr T multiply(T x, T y) {
  if constexpr (kComplex<T>) {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  } else {
    return x * y;
  }
}

template <class T>
constexpr T conjugate(T x) {
  if constexpr (kComplex<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

template <class T>
constexpr T conjugate_if(bool wanted, T x) {
  return wanted ? conjugate(x) : x;
}

// BLAS's measure for iamax and asum.
template <class T>
Real<T> magnitude(T x) {
  return kComplex<T> ? std::abs(std::real(x)) + std::abs(std::imag(x)) : std::abs(std::real(x));
}

// factor x, without the zero imaginary part of a real factor turning an infinite x into NaN.
template <class T>
constexpr T scaled(T factor, T x) {
  return std::imag(factor) == 0 ? x * std::real(factor) : multiply(factor, x);
}

// One number of any precision, aligned as cuBLAS needs. All-zero bytes are zero in every precision.
class Scalar {
 public:
  Scalar() = default;
  template <class T>
  explicit Scalar(T value) {
    std::memcpy(bytes_.data(), &value, sizeof value);
  }

  static Scalar of(Precision precision, double value) {
    return with_type(precision, [value]<class T>(T) { return Scalar(T(static_cast<Real<T>>(value))); });
  }
  static Scalar one(Precision precision) { return of(precision, 1); }

  template <class T>
  [[nodiscard]] T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes_.data(), sizeof value);
    return value;
  }
  [[nodiscard]] bool is_zero(Precision precision) const {
    return with_type(precision, [this]<class T>(T zero) { return as<T>() == zero; });
  }
  [[nodiscard]] const void* data() const { return bytes_.data(); }

 private:
  alignas(16) std::array<std::byte, 16> bytes_{};
};

// An enumerator as an array index.
template <class E>
constexpr std::size_t ordinal(E value) {
  return static_cast<std::size_t>(value);
}

}  // namespace gpublas
