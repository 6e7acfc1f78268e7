// Vectors of real or complex numbers, as wide as the instruction set that this is compiled for, or narrower.
// All of simd/ has internal linkage: the linker must never swap one instruction set's copy for another's.
#pragma once

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#include <array>
#include <utility>

#include "core/precision.h"

namespace gpublas::cpu {
namespace {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int kRegisters = 32;
#else
inline constexpr int kRegisters = 16;
#endif

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

// Calls body(0), body(1), ... with compile-time constants, so that arrays indexed by them live in registers.
template <int Count, class Body>
void unrolled(Body body) {
  [&]<int... I>(std::integer_sequence<int, I...>) { (body(std::integral_constant<int, I>()), ...); }
  (std::make_integer_sequence<int, Count>());
}

template <class R, int Count>
struct VectorOf {
  typedef R Type __attribute__((vector_size(Count * sizeof(R))));
};
template <class R>
struct VectorOf<R, 1> {
  using Type = R;
};

// N numbers of type T, as they lie in memory.
template <class T, int N = kLanes<T>>
struct Lanes {
  using R = Real<T>;
  static constexpr int kCount = N;
  static constexpr int kReals = N * kParts<T>;
  using Vector = typename VectorOf<R, kReals>::Type;

  Vector v;

  static Lanes load(const T* from) {
    Lanes lanes;
    __builtin_memcpy(&lanes.v, from, sizeof(Vector));
    return lanes;
  }
  void store(T* to) const { __builtin_memcpy(static_cast<void*>(to), &v, sizeof(Vector)); }

  // The i-th real is value(i).
  template <class Value>
  static Lanes generate(Value value) {
    return [&]<int... I>(std::integer_sequence<int, I...>) { return Lanes{Vector{value(I)...}}; }
    (std::make_integer_sequence<int, kReals>());
  }
  static Lanes alternating(R even, R odd) {
    return generate([=](int i) { return i % 2 == 0 ? even : odd; });
  }

  // Part by part, not as complex numbers.
  friend Lanes operator+(Lanes x, Lanes y) { return {x.v + y.v}; }
  friend Lanes operator-(Lanes x, Lanes y) { return {x.v - y.v}; }
  friend Lanes operator*(Lanes x, Lanes y) { return {x.v * y.v}; }
  friend Lanes operator*(Lanes x, R y) { return {x.v * y}; }
  // These keep the old value if the new one is NaN.
  [[nodiscard]] Lanes raised_to(Lanes next) const { return {next.v > v ? next.v : v}; }
  [[nodiscard]] Lanes lowered_to(Lanes next) const { return {next.v < v ? next.v : v}; }

  [[nodiscard]] Lanes absolute() const {
    using Word = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;
    using Words = typename VectorOf<Word, kReals>::Type;
    return {__builtin_bit_cast(Vector, __builtin_bit_cast(Words, v) & (~Word{0} >> 1))};
  }

  // The i-th real is the Pick(i)-th of x followed by y.
  template <int Count, auto Pick>
  static Lanes<T, Count> shuffle(Lanes x, Lanes y) {
    if constexpr (Count * kParts<T> == 1) {
      return {x.v[Pick(0)]};
    } else {
      return [&]<int... I>(std::integer_sequence<int, I...>) {
        return Lanes<T, Count>{__builtin_shufflevector(x.v, y.v, Pick(I)...)};
      }
      (std::make_integer_sequence<int, Count * kParts<T>>());
    }
  }

  template <int Which>
  [[nodiscard]] auto half() const {
    return shuffle<N / 2, pick_half<Which>>(*this, *this);
  }
  // The numbers of one half of x and y, in turn.
  template <int Which>
  static Lanes interleave(Lanes x, Lanes y) {
    return shuffle<N, pick_interleaved<Which>>(x, y);
  }
  [[nodiscard]] Lanes parts_swapped() const { return shuffle<N, pick_partner>(*this, *this); }

  [[nodiscard]] Lanes conjugate_if(bool wanted) const {
    if constexpr (kComplex<T>) return wanted ? *this * alternating(1, -1) : *this;
    return *this;
  }
  [[nodiscard]] Lanes times_i() const { return parts_swapped() * alternating(-1, 1); }
  [[nodiscard]] Lanes times(T factor) const {
    if constexpr (kComplex<T>) {
      return *this * factor.real() + parts_swapped() * alternating(-factor.imag(), factor.imag());
    } else {
      return *this * factor;
    }
  }

  [[nodiscard]] R part(int i) const {
    if constexpr (kReals == 1) {
      return v;
    } else {
      return v[i];
    }
  }

 private:
  template <int Which>
  static constexpr int pick_half(int i) {
    return Which * kReals / 2 + i;
  }
  template <int Which>
  static constexpr int pick_interleaved(int i) {
    const int number = i / kParts<T>;
    return number % 2 * kReals + (Which * N / 2 + number / 2) * kParts<T> + i % kParts<T>;
  }
  static constexpr int pick_partner(int i) { return i ^ 1; }
};

#ifdef __AVX512F__
// The vector at x + i, with zeros, and no access, outside [0, n). It must have some part inside.
template <class R>
Lanes<R> load_within(const R* x, Index i, Index n) {
  const unsigned mask = (~0U << (i < 0 ? -i : 0)) & ~(~0U << (n - i < kLanes<R> ? n - i : kLanes<R>));
  if constexpr (sizeof(R) == 4) {
    return {_mm512_maskz_loadu_ps(static_cast<__mmask16>(mask), x + i)};
  } else {
    return {_mm512_maskz_loadu_pd(static_cast<__mmask8>(mask), x + i)};
  }
}
#endif

// Calls body(Lanes(), i) to cover [i, n) with whole vectors, and the rest with ever narrower ones. Nothing is padded,
// so no memory is touched, and no floating-point exception raised, that a scalar loop would not.
template <class T, int Unroll = 1, int N = kLanes<T>, class Body>
void for_each_vector(Index i, Index n, Body body) {
  if constexpr (N == kLanes<T>) {
    for (; i + Index{Unroll} * N <= n; i += Index{Unroll} * N) {
      unrolled<Unroll>([&](int u) { body(Lanes<T>(), i + Index{u} * N); });
    }
    for (; Unroll > 1 && i + N <= n; i += N) body(Lanes<T>(), i);
    if (i == n) return;
  } else if (i + N <= n) {
    body(Lanes<T, N>(), i);
    i += N;
  }
  if constexpr (N > 1) for_each_vector<T, 1, N / 2>(i, n, body);
}

template <class T, int N, std::size_t Count, class Step, class Merge>
std::array<Lanes<T, 1>, Count> reduce_rest(std::array<Lanes<T, N>, Count> totals, Index i, Index n, Step step,
                                           Merge merge) {
  if constexpr (N == 1) {
    return totals;
  } else {
    std::array<Lanes<T, N / 2>, Count> halves;
    unrolled<Count>([&](int k) { halves[k] = merge(totals[k].template half<0>(), totals[k].template half<1>()); });
    if (i + N / 2 <= n) {
      step(halves, i);
      i += N / 2;
    }
    return reduce_rest(halves, i, n, step, merge);
  }
}

// Count totals over n elements. step(totals, i) takes in the vector at i, and merge() joins two totals.
// Unroll sets of totals hide the latency of a step.
template <class T, std::size_t Count, int Unroll, class Step, class Merge>
std::array<Lanes<T, 1>, Count> reduce(Index n, Real<T> initial, Step step, Merge merge) {
  constexpr Index kWidth = kLanes<T>;
  std::array<std::array<Lanes<T>, Count>, Unroll> totals;
  unrolled<Unroll>(
      [&](int u) { unrolled<Count>([&](int k) { totals[u][k] = Lanes<T>::alternating(initial, initial); }); });
  Index i = 0;
  for (; i + Unroll * kWidth <= n; i += Unroll * kWidth)
    unrolled<Unroll>([&](int u) { step(totals[u], i + u * kWidth); });
  unrolled<Unroll - 1>(
      [&](int u) { unrolled<Count>([&](int k) { totals[0][k] = merge(totals[0][k], totals[u + 1][k]); }); });
  for (; i + kWidth <= n; i += kWidth) step(totals[0], i);
  return reduce_rest(totals[0], i, n, step, merge);
}

}  // namespace
}  // namespace gpublas::cpu
