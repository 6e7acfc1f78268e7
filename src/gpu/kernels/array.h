// What our kernels compute with. nvcc compiles their headers too, so those include only each other.
#pragma once

#ifdef __CUDACC__
#define GPUBLAS_ANYWHERE __host__ __device__ __forceinline__
// So that several loads are under way at once.
#define GPUBLAS_UNROLLED _Pragma("unroll 4")
#else
#define GPUBLAS_ANYWHERE inline
#define GPUBLAS_UNROLLED
#endif

namespace gpublas::gpu::kernels {

using Count = long long;

GPUBLAS_ANYWHERE Count least(Count x, Count y) { return x < y ? x : y; }
GPUBLAS_ANYWHERE Count most(Count x, Count y) { return x > y ? x : y; }
GPUBLAS_ANYWHERE double absolute(double x) { return x < 0 ? -x : x; }

GPUBLAS_ANYWHERE double root(double x) {
#ifdef __CUDA_ARCH__
  return sqrt(x);
#else
  return __builtin_sqrt(x);
#endif
}

// All arithmetic is in double precision.
template <bool Complex>
struct Number {
  double re = 0, im = 0;

  [[nodiscard]] GPUBLAS_ANYWHERE double magnitude() const {
    return Complex ? absolute(re) + absolute(im) : absolute(re);
  }
  [[nodiscard]] GPUBLAS_ANYWHERE double square() const { return Complex ? re * re + im * im : re * re; }

  [[nodiscard]] GPUBLAS_ANYWHERE Number operator-() const { return {-re, -im}; }
  [[nodiscard]] GPUBLAS_ANYWHERE Number conjugated_if(bool condition) const { return {re, condition ? -im : im}; }

  GPUBLAS_ANYWHERE void add_product(const Number& x, const Number& y) {
    re += x.re * y.re;
    if constexpr (Complex) {
      re -= x.im * y.im;
      im += x.re * y.im + x.im * y.re;
    }
  }
};

template <bool Complex>
GPUBLAS_ANYWHERE Number<Complex> operator*(const Number<Complex>& x, const Number<Complex>& y) {
  Number<Complex> product;
  product.add_product(x, y);
  return product;
}

template <bool Complex>
GPUBLAS_ANYWHERE Number<Complex> operator+(const Number<Complex>& x, const Number<Complex>& y) {
  return {x.re + y.re, x.im + y.im};
}

template <bool Complex>
GPUBLAS_ANYWHERE Number<Complex> operator-(const Number<Complex>& x, const Number<Complex>& y) {
  return {x.re - y.re, x.im - y.im};
}

// Without squaring y, which could leave the range.
template <bool Complex>
GPUBLAS_ANYWHERE Number<Complex> operator/(const Number<Complex>& x, const Number<Complex>& y) {
  if constexpr (!Complex) return {x.re / y.re};
  const double size = y.magnitude();
  const Number<Complex> direction{y.re / size, -y.im / size}, product = x * direction;
  return {product.re / (direction.square() * size), product.im / (direction.square() * size)};
}

// A column-major matrix. A kernel's arrays are all real or all complex.
struct Array {
  void* data = nullptr;
  Count rows = 0, cols = 0, ld = 0;
  bool is_double = true;

  template <bool Complex, class Real>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> load_as(Count row, Count col) const {
    const Real* parts = static_cast<const Real*>(data) + (row + col * ld) * (Complex ? 2 : 1);
    if constexpr (Complex) return {parts[0], parts[1]};
    return {parts[0]};
  }
  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> load(Count row, Count col) const {
    return is_double ? load_as<Complex, double>(row, col) : load_as<Complex, float>(row, col);
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void store(Count row, Count col, Number<Complex> value) const {
    const auto store_in = [&](auto* parts) {
      parts += (row + col * ld) * (Complex ? 2 : 1);
      parts[0] = static_cast<decltype(+*parts)>(value.re);
      if constexpr (Complex) parts[1] = static_cast<decltype(+*parts)>(value.im);
    };
    is_double ? store_in(static_cast<double*>(data)) : store_in(static_cast<float*>(data));
  }
};

// The elements (i, j) that have lowest <= i - j <= highest.
struct Part {
  Count lowest, highest;
};

}  // namespace gpublas::gpu::kernels
