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

// Kernels take places from other arrays, so nobody can tell beforehand what one will touch. Instead the service sets
// the `room` of each array and list, in bytes, to the end of its client's block, and no access goes beyond that.
using Room = unsigned long long;
inline constexpr Room kAnyRoom = ~0ULL;

// A column-major matrix. A kernel's arrays are all real or all complex.
struct Array {
  void* data = nullptr;
  Count rows = 0, cols = 0, ld = 0;
  bool is_double = true;
  Room room = kAnyRoom;

  // False beyond the room. A misaligned access would be a fault too.
  template <bool Complex, class Real>
  [[nodiscard]] GPUBLAS_ANYWHERE bool find(Count row, Count col, Real*& parts) const {
    constexpr Room kParts = Complex ? 2 : 1;
    const Room element = static_cast<Room>(row) + static_cast<Room>(col) * static_cast<Room>(ld);
    parts = reinterpret_cast<Real*>(static_cast<char*>(data) + element * kParts * sizeof(Real));
    return element < (reinterpret_cast<Room>(data) % sizeof(Real) == 0 ? room / (kParts * sizeof(Real)) : 0);
  }

  template <bool Complex, class Real>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> load_as(Count row, Count col) const {
    Real* parts = nullptr;
    if (!find<Complex>(row, col, parts)) return {};
    if constexpr (Complex) return {parts[0], parts[1]};
    return {parts[0]};
  }
  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> load(Count row, Count col) const {
    return is_double ? load_as<Complex, double>(row, col) : load_as<Complex, float>(row, col);
  }

  template <bool Complex, class Real>
  GPUBLAS_ANYWHERE void store_as(Count row, Count col, Number<Complex> value) const {
    Real* parts = nullptr;
    if (!find<Complex>(row, col, parts)) return;
    parts[0] = static_cast<Real>(value.re);
    if constexpr (Complex) parts[1] = static_cast<Real>(value.im);
  }
  template <bool Complex>
  GPUBLAS_ANYWHERE void store(Count row, Count col, Number<Complex> value) const {
    is_double ? store_as<Complex, double>(row, col, value) : store_as<Complex, float>(row, col, value);
  }
};

// Beyond its room, the first element stands in. A kernel must ask whether an optional one is given.
template <class T, bool IsOptional = false>
struct List {
  GPUBLAS_ANYWHERE List(T* first = nullptr) : data(first) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] GPUBLAS_ANYWHERE bool is_given() const { return data != nullptr; }
  GPUBLAS_ANYWHERE T& operator[](Count i) const { return data[static_cast<Room>(i) < room / sizeof(T) ? i : 0]; }
  GPUBLAS_ANYWHERE T& operator*() const { return *data; }
  GPUBLAS_ANYWHERE T* operator->() const { return data; }

  T* data;
  Room room = kAnyRoom;
};
template <class T>
using OptionalList = List<T, true>;

// The elements (i, j) that have lowest <= i - j <= highest.
struct Part {
  Count lowest, highest;
};

}  // namespace gpublas::gpu::kernels
