// The loops of Level 3, on a tile of the result that is held in registers.
#pragma once

#include "cpu/kernels.h"
#include "cpu/simd/lanes.h"
#include "cpu/simd/packing.h"

namespace gpublas::cpu {
namespace {

// The tile fills three quarters of the registers. A complex column of B counts as two real ones.
inline constexpr int kTileVectors = 3;
inline constexpr int kTileRealCols = kRegisters / 4;
template <class T>
inline constexpr int kTileRows = kLanes<T>* kTileVectors;
template <class T>
inline constexpr int kTileCols = kTileRealCols / kParts<T>;

template <class T, int Vectors, int Cols = kTileCols<T>>
using Tile = std::array<std::array<Lanes<T>, Vectors>, Cols>;

// Calls body with the number of vectors that hold this many rows of a tile.
template <class T, class Body>
void with_vectors_for(Index rows, Body body) {
  if (rows > 2 * kLanes<T>) return body(std::integral_constant<int, 3>());
  if (rows > kLanes<T>) return body(std::integral_constant<int, 2>());
  body(std::integral_constant<int, 1>());
}

// The product of a panel of A and a panel of B. Meanwhile `upcoming`, one panel of B, is fetched into the cache.
template <class T, int Vectors>
Tile<T, Vectors> panel_product(Index terms, const T* a, const T* b_panel, const T* upcoming) {
  constexpr int kAhead = 12 * kLanes<T>;
  const auto* b = reinterpret_cast<const Real<T>*>(b_panel);
  Tile<T, Vectors, kTileRealCols> sums{};
#pragma GCC unroll 4
  for (Index term = 0; term < terms; ++term, a += kTileRows<T>, b += kTileRealCols) {
    std::array<Lanes<T>, Vectors> column;
    unrolled<Vectors>([&](int v) { column[v] = Lanes<T>::load(a + v * kLanes<T>); });
    if constexpr (kVectorBytes == 64) {
      unrolled<Vectors>([&](int v) { __builtin_prefetch(a + v * kLanes<T> + kAhead); });
      __builtin_prefetch(upcoming + term * kTileCols<T>, 0, 2);
    }
    unrolled<kTileRealCols>(
        [&](int j) { unrolled<Vectors>([&](int v) { sums[j][v] = sums[j][v] + column[v] * b[j]; }); });
  }
  if constexpr (kComplex<T>) {
    Tile<T, Vectors> tile;
    unrolled<kTileCols<T>>(
        [&](int j) { unrolled<Vectors>([&](int v) { tile[j][v] = sums[2 * j][v] + sums[2 * j + 1][v].times_i(); }); });
    return tile;
  } else {
    return sums;
  }
}

template <class T, int Vectors>
[[gnu::flatten, gnu::noinline]] void update_tile(const PackedProduct<T>& product, const T* a, const T* b, T* c,
                                                 Index ldc) {
  using L = Lanes<T>;
  unrolled<kTileCols<T>>([&](int j) {
    for (int byte = 0; byte < Vectors * kVectorBytes + 63; byte += 64)
      __builtin_prefetch(c + j * ldc + byte * kLanes<T> / kVectorBytes, 1);
  });
  const Tile<T, Vectors> tile = panel_product<T, Vectors>(product.terms, a, b, b + product.terms * kTileCols<T>);
  const auto write = [&](auto value) {
    unrolled<kTileCols<T>>([&](int j) {
      unrolled<Vectors>([&](int v) {
        T* target = c + j * ldc + v * kLanes<T>;
        value(tile[j][v], target).store(target);
      });
    });
  };
  const T alpha = product.alpha;
  const T beta = product.beta;
  if (beta == T(0)) return write([&](L sum, const T*) { return sum.times(alpha); });
  // A real beta must not mix the parts of c: one may be infinite, or, on a Hermitian diagonal, undefined.
  if (std::imag(beta) == 0)
    return write([&](L sum, const T* old) { return sum.times(alpha) + L::load(old) * std::real(beta); });
  if constexpr (kComplex<T>) write([&](L sum, const T* old) { return sum.times(alpha) + L::load(old).times(beta); });
}

// A tile that the edge of c or of the band cuts goes through a copy, so that it gets the very same arithmetic.
template <class T, int Vectors>
[[gnu::flatten, gnu::noinline]] void update_cut_tile(const PackedProduct<T>& product, const T* a, const T* b, Index row,
                                                     Index col) {
  Tile<T, Vectors> copy{};
  const auto for_each_kept = [&](auto move) {
    for (Index j = 0; j < lesser(kTileCols<T>, product.cols - col); ++j) {
      const Index first = col + j + product.band.lowest - row;
      const Index end = lesser(col + j + product.band.highest + 1, lesser(product.rows, row + kTileRows<T>)) - row;
      T* own = reinterpret_cast<T*>(copy[j].data());
      T* callers = product.c + (col + j) * product.ldc + row;
      for_each_vector<T>(first > 0 ? first : 0, end, [&](auto lanes, Index i) { move(lanes, own + i, callers + i); });
    }
  };
  if (product.beta != T(0)) for_each_kept([]<class L>(L, T* own, const T* callers) { L::load(callers).store(own); });
  update_tile<T, Vectors>(product, a, b, reinterpret_cast<T*>(copy.data()), Index{Vectors} * kLanes<T>);
  for_each_kept([]<class L>(L, const T* own, T* callers) { L::load(own).store(callers); });
}

template <class T>
void multiply_packed(const PackedProduct<T>& product) {
  const Band band = product.band;
  for (Index col = 0; col < product.cols; col += kTileCols<T>) {
    const T* b = product.b + col * product.terms;
    const Index last_col = col + kTileCols<T> - 1;
    for (Index row = 0; row < product.rows; row += kTileRows<T>) {
      const Index rows = lesser(kTileRows<T>, product.rows - row);
      const Index last_row = row + rows - 1;
      if (last_row - col < band.lowest || row - last_col > band.highest) continue;
      const bool whole = rows % kLanes<T> == 0 && last_col < product.cols && row - last_col >= band.lowest &&
                         last_row - col <= band.highest;
      const T* a = product.a + row * product.terms;
      with_vectors_for<T>(rows, [&]<int Vectors>(std::integral_constant<int, Vectors>) {
        if (whole) return update_tile<T, Vectors>(product, a, b, product.c + col * product.ldc + row, product.ldc);
        update_cut_tile<T, Vectors>(product, a, b, row, col);
      });
    }
  }
}

// One tile's columns of x: the product with the rectangle beside the diagonal, then the small triangle on it.
template <class T, int Vectors, bool Upper>
[[gnu::flatten, gnu::noinline]] void apply_triangle_tile(const PackedTriangle<T>& triangle, Index col) {
  constexpr int kCols = kTileCols<T>;
  const bool unit = triangle.unit;
  const bool solve = triangle.solve;
  const T* panel = triangle.t + col * triangle.size;
  const Index first = Upper ? 0 : col + kCols;
  Tile<T, Vectors> sums = panel_product<T, Vectors>(Upper ? col : triangle.size - first,
                                                    triangle.x + first * kTileRows<T>, panel + first * kCols, panel);
  T* columns = triangle.x + col * kTileRows<T>;
  const Index cols = triangle.size - col;
  unrolled<kCols>([&]<int Step>(std::integral_constant<int, Step>) {
    constexpr int kOwn = Upper ? Step : kCols - 1 - Step;
    if (kOwn >= cols) return;
    const T* factors = panel + (col + kOwn) * kCols;
    unrolled<Vectors>([&](int v) {
      T* place = columns + kOwn * kTileRows<T> + v * kLanes<T>;
      const Lanes<T> old = Lanes<T>::load(place);
      const Lanes<T> rest = solve ? old - sums[kOwn][v] : old;
      const Lanes<T> scaled = unit ? rest : rest.times(factors[kOwn]);
      (solve ? scaled : scaled + sums[kOwn][v]).store(place);
      const Lanes<T> term = solve ? scaled : old;
      unrolled<kCols - 1 - Step>([&](int i) {
        const int later = Upper ? kOwn + 1 + i : i;
        sums[later][v] = sums[later][v] + term.times(factors[later]);
      });
    });
  });
}

template <class T>
void apply_triangle(const PackedTriangle<T>& triangle) {
  // A solve uses the columns that it has finished, and a product those that it has yet to overwrite.
  const bool forwards = triangle.upper == triangle.solve;
  const Index last = (triangle.size - 1) / kTileCols<T> * kTileCols<T>;
  with_vectors_for<T>(triangle.rows, [&]<int Vectors>(std::integral_constant<int, Vectors>) {
    const auto apply = triangle.upper ? apply_triangle_tile<T, Vectors, true> : apply_triangle_tile<T, Vectors, false>;
    for (Index done = 0; done <= last; done += kTileCols<T>) apply(triangle, forwards ? done : last - done);
  });
}

}  // namespace
}  // namespace gpublas::cpu
