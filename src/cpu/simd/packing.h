// Copying operands into panels, and transposing.
#pragma once

#include "cpu/kernels.h"
#include "cpu/simd/lanes.h"

namespace gpublas::cpu {
namespace {

constexpr Index lesser(Index x, Index y) { return x < y ? x : y; }

// to[term * ld + line] = from(line, term) for Count lines whose terms are contiguous; those past `lines` repeat the
// last. Count is either a whole vector or equal to `ld`.
template <class T, int Count>
void transpose_lines(Lines<T> from, Index lines, Index terms, T* to, Index ld) {
  using L = Lanes<T>;
  std::array<const T*, Count> line;
  unrolled<Count>([&](int k) { line[k] = from.data + lesser(k, lines - 1) * from.line_stride; });
  Index term = 0;
  for (; term + L::kCount <= terms; term += L::kCount) {
    std::array<L, Count> vectors;
    unrolled<Count>([&](int k) { vectors[k] = L::load(line[k] + term).conjugate_if(from.conjugate); });
    // Each perfect shuffle moves one bit of an element's position from the line to the term.
    if constexpr (Count > 1) {
      unrolled<__builtin_ctz(Count)>([&](int) {
        const std::array<L, Count> old = vectors;
        unrolled<Count / 2>([&](int k) {
          vectors[2 * k] = L::template interleave<0>(old[k], old[k + Count / 2]);
          vectors[2 * k + 1] = L::template interleave<1>(old[k], old[k + Count / 2]);
        });
      });
    }
    unrolled<Count>([&](int k) { vectors[k].store(to + (term + k * (L::kCount / Count)) * ld); });
  }
  for (; term < terms; ++term) {
    unrolled<Count>(
        [&](int k) { Lanes<T, 1>::load(line[k] + term).conjugate_if(from.conjugate).store(to + term * ld + k); });
  }
}

template <class T>
[[gnu::flatten]] void transpose(const Block<T>& block, T* to, Index ld) {
  const Block<T> from = block;
  Index col = 0;
  for (; col + kLanes<T> <= from.cols; col += kLanes<T>) {
    transpose_lines<T, kLanes<T>>({from.data + col * from.ld, from.ld, 1, from.conjugate}, kLanes<T>, from.rows,
                                  to + col, ld);
  }
  for (; col < from.cols; ++col) {
    for (Index row = 0; row < from.rows; ++row) {
      Lanes<T, 1>::load(from.data + col * from.ld + row).conjugate_if(from.conjugate).store(to + row * ld + col);
    }
  }
}

// Padding repeats the last line: zeros would raise an exception on meeting an infinity.
template <class T, int Width, int Group, int Unit>
void pack_adjacent_lines(Lines<T> from, Index lines, Index terms, T* panels, Index panel_stride) {
  using L = Lanes<T, Group>;
  // Reading a few terms side by side keeps both the source's and the panels' cache lines whole.
  constexpr Index kTermsAtOnce = 8;
  for (Index first = 0; first < terms; first += kTermsAtOnce) {
    const Index end = lesser(first + kTermsAtOnce, terms);
    T* panel = panels;
    for (Index line = 0; line < lines; line += Width, panel += panel_stride) {
      const Index count = lesser(Width, lines - line);
      for (Index term = first; term < end; ++term) {
        const T* source = from.data + term * from.term_stride + line;
        T* target = panel + term * Width;
        unrolled<Width / Group>([&](int group) {
          const Index i = Index{group} * Group;
          if (i + Group <= count) {
            __builtin_prefetch(source + kTermsAtOnce * from.term_stride + i, 0, 2);
            L::load(source + i).conjugate_if(from.conjugate).store(target + i);
          } else if (i / Unit * Unit < count) {
            for (Index k = i; k < i + Group; ++k) {
              Lanes<T, 1>::load(source + lesser(k, count - 1)).conjugate_if(from.conjugate).store(target + k);
            }
          }
        });
      }
    }
  }
}

// The lines are padded to a multiple of Unit.
template <class T, int Width, int Unit>
[[gnu::flatten]] void pack(const Lines<T>& source, Index lines, Index terms, T* panels, Index panel_stride) {
  constexpr int kGroup = lesser(Width, kLanes<T>);
  Lines<T> from = source;
  if (from.line_stride == 1)
    return pack_adjacent_lines<T, Width, kGroup, Unit>(from, lines, terms, panels, panel_stride);
  for (Index line = 0; line / Unit * Unit < lines; line += kGroup) {
    const Index first = lesser(line, lines - 1);
    from.data = source.data + first * from.line_stride;
    transpose_lines<T, kGroup>(from, lines - first, terms, panels + line / Width * panel_stride + line % Width, Width);
  }
}

}  // namespace
}  // namespace gpublas::cpu
