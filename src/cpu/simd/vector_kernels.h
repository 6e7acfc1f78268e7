// The loops of Levels 1 and 2.
#pragma once

#include "cpu/kernels.h"
#include "cpu/simd/lanes.h"

namespace gpublas::cpu {
namespace {

inline constexpr auto kAdd = [](auto x, auto y) { return x + y; };

// Takes the columns several at a time, so that the vector is read once for all of them.
template <class T, class Body>
void for_column_groups(Index cols, Body body) {
  constexpr int kMost = 8 / kParts<T>;
  Index col = 0;
  for (; col + kMost <= cols; col += kMost) body(std::integral_constant<int, kMost>(), col);
  if (kMost > 4 && col + 4 <= cols) body(std::integral_constant<int, 4>(), std::exchange(col, col + 4));
  if (col + 2 <= cols) body(std::integral_constant<int, 2>(), std::exchange(col, col + 2));
  if (col < cols) body(std::integral_constant<int, 1>(), col);
}

template <class T>
[[gnu::flatten]] void add_columns(const Block<T>& block, const T* factors, T* y) {
  const Block<T> a = block;
  for_column_groups<T>(a.cols, [&]<int Count>(std::integral_constant<int, Count>, Index first) {
    std::array<T, Count> by;
    unrolled<Count>([&](int k) { by[k] = factors[first + k]; });
    const T* columns = a.data + first * a.ld;
    for_each_vector<T, Count == 1 ? 4 : 1>(0, a.rows, [&]<class L>(L, Index i) {
      L sum = L::load(y + i);
      if constexpr (kComplex<T>) {
        L by_real = L::load(columns + i) * by[0].real();
        L by_imaginary = L::load(columns + i) * by[0].imag();
        unrolled<Count - 1>([&](int k) {
          const L column = L::load(columns + (k + 1) * a.ld + i);
          by_real = by_real + column * by[k + 1].real();
          by_imaginary = by_imaginary + column * by[k + 1].imag();
        });
        const Real<T> sign = a.conjugate ? -1 : 1;
        sum = sum + by_real * L::alternating(1, sign) + by_imaginary.parts_swapped() * L::alternating(-sign, 1);
      } else {
        unrolled<Count>([&](int k) { sum = sum + L::load(columns + k * a.ld + i) * by[k]; });
      }
      sum.store(y + i);
    });
  });
}

#ifdef __AVX512F__
// The dot product with loads of x that never cross a cache line, which makes it twice as fast in cache.
// Element i still goes to total i modulo their number, turned by x's offset in its line. Folding halves onto each other
// gives the same sum under any such turn, so the result does not depend on where x lies.
template <class R>
R aligned_dot(Index n, const R* x, const R* y) {
  using L = Lanes<R>;
  constexpr Index kWidth = L::kCount;
  std::array<L, 4> totals{};
  constexpr Index kStep = kWidth * totals.size();
  const auto add_edge = [&](Index first) {
    unrolled<totals.size()>([&](int u) {
      const Index i = first + u * kWidth;
      if (i < n) totals[u] = totals[u] + load_within(x, i, n) * load_within(y, i, n);
    });
  };
  Index i = -static_cast<Index>(reinterpret_cast<std::uintptr_t>(x) / sizeof(R) % kWidth);
  add_edge(i);
  for (i += kStep; i + kStep <= n; i += kStep) {
    unrolled<totals.size()>(
        [&](int u) { totals[u] = totals[u] + L::load(x + i + u * kWidth) * L::load(y + i + u * kWidth); });
  }
  add_edge(i);
  const std::array folded{(totals[0] + totals[2]) + (totals[1] + totals[3])};
  return reduce_rest(
             folded, 0, 0, [](auto&, Index) {}, kAdd)[0]
      .part(0);
}
#endif

// A complex product is gathered as its four real products, which are combined once at the end.
template <class T>
[[gnu::flatten]] void dot_columns(const Block<T>& block, const T* x, T* sums) {
  const Block<T> a = block;
#ifdef __AVX512F__
  if constexpr (!kComplex<T>) {
    if (a.cols == 1 && a.rows >= 16 * kLanes<T>) {
      *sums = aligned_dot(a.rows, a.data, x);
      return;
    }
  }
#endif
  for_column_groups<T>(a.cols, [&]<int Count>(std::integral_constant<int, Count>, Index first) {
    const T* columns = a.data + first * a.ld;
    const auto step = [&]<class L, std::size_t Size>(std::array<L, Size>& totals, Index i) {
      const L factor = L::load(x + i);
      unrolled<Count>([&](int k) {
        const L column = L::load(columns + k * a.ld + i);
        totals[k] = totals[k] + column * factor;
        if constexpr (kComplex<T>) totals[Count + k] = totals[Count + k] + column * factor.parts_swapped();
      });
    };
    const auto totals = reduce < T, Count * kParts<T>, Count <= 2 ? 4 / Count : 1 > (a.rows, 0, step, kAdd);
    unrolled<Count>([&](int k) {
      if constexpr (kComplex<T>) {
        const Real<T> sign = a.conjugate ? -1 : 1;
        sums[first + k] = {totals[k].part(0) - sign * totals[k].part(1),
                           totals[Count + k].part(0) + sign * totals[Count + k].part(1)};
      } else {
        sums[first + k] = totals[k].part(0);
      }
    });
  });
}

template <class T>
[[gnu::flatten]] void scale(Index n, T factor, T* x) {
  for_each_vector<T, 4>(0, n, [&]<class L>(L, Index i) { L::load(x + i).times(factor).store(x + i); });
}

template <class T, bool Largest>
[[gnu::flatten]] Real<T> extreme_magnitude(Index n, const T* x) {
  const auto merge = [](auto best, auto next) { return Largest ? best.raised_to(next) : best.lowered_to(next); };
  const auto step = [&]<class L>(std::array<L, 1>& best, Index i) {
    L magnitude = L::load(x + i).absolute();
    if constexpr (kComplex<T>) magnitude = magnitude + magnitude.parts_swapped();
    best[0] = merge(best[0], magnitude);
  };
  return reduce<T, 1, 4>(n, Largest ? 0 : __builtin_inff(), step, merge)[0].part(0);
}

template <class R>
[[gnu::flatten]] R sum_magnitudes(Index n, const R* x) {
  const auto step = [&]<class L>(std::array<L, 1>& sum, Index i) { sum[0] = sum[0] + L::load(x + i).absolute(); };
  return reduce<R, 1, 8>(n, 0, step, kAdd)[0].part(0);
}

template <class R>
[[gnu::flatten]] double wide_dot(Index n, const R* x, const R* y, double scale) {
  const auto sum = [&](auto product) {
    const auto step = [&]<class L>(std::array<L, 1>& total, Index i) {
      const auto widen = [&](const R* from) { return L::generate([&](int lane) -> double { return from[i + lane]; }); };
      total[0] = total[0] + product(widen);
    };
    return reduce<double, 1, 8>(n, 0, step, kAdd)[0].part(0);
  };
  if (scale != 1) return sum([&](auto widen) { return (widen(x) * scale) * (widen(y) * scale); });
  if (x == y) return sum([&](auto widen) { return widen(x) * widen(x); });
  return sum([&](auto widen) { return widen(x) * widen(y); });
}

template <class R>
[[gnu::flatten]] void rotate(Index n, const R* matrix, R* x, R* y) {
  const std::array<R, 4> h{matrix[0], matrix[1], matrix[2], matrix[3]};
  for_each_vector<R, 2>(0, n, [&]<class L>(L, Index i) {
    const L old_x = L::load(x + i);
    const L old_y = L::load(y + i);
    (old_x * h[1] + old_y * h[3]).store(y + i);
    (old_x * h[0] + old_y * h[2]).store(x + i);
  });
}

}  // namespace
}  // namespace gpublas::cpu
