// Seeded test data in any precision.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

namespace support {

template <class T>
using Real = decltype(std::abs(T()));
template <class T>
inline constexpr bool kComplex = !std::is_same_v<T, Real<T>>;
template <class T>
inline constexpr char kLetter = "sdcz"[(sizeof(Real<T>) == 8 ? 1 : 0) + (kComplex<T> ? 2 : 0)];
template <class T>
inline constexpr double kRoundoff = std::numeric_limits<Real<T>>::epsilon() / 2;

// Real types ignore `imaginary`.
template <class T>
T number(double real, double imaginary) {
  if constexpr (kComplex<T>) {
    return T(static_cast<Real<T>>(real), static_cast<Real<T>>(imaginary));
  } else {
    return static_cast<T>(real);
  }
}

template <class T>
T not_a_number() {
  return number<T>(std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN());
}

template <class T>
bool same_bits(const T& x, const T& y) {
  using Bytes = std::array<std::byte, sizeof(T)>;
  return std::bit_cast<Bytes>(x) == std::bit_cast<Bytes>(y);
}

// The bound on the relative error of `operations` roundings in a row, written gamma(n) in the literature.
template <class T>
double rounding_bound(std::int64_t operations) {
  const double sum = static_cast<double>(operations) * kRoundoff<T>;
  return sum / (1 - sum);
}

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

  template <class T>
  T value() {
    const double real = uniform();
    return number<T>(real, kComplex<T> ? uniform() : 0);
  }

  template <class T>
  std::vector<T> values(std::size_t count) {
    std::vector<T> result(count);
    for (T& each : result) each = value<T>();
    return result;
  }

 private:
  // From -1 to 1. The standard distribution would take longer than the calls under test.
  double uniform() { return static_cast<double>(static_cast<std::int64_t>(engine_() >> 11)) * 0x1p-52 - 1; }

  std::mt19937_64 engine_;
};

}  // namespace support
