// Non-owning views of column-major storage, on the host or on the device.
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/precision.h"

namespace gpublas {

constexpr Index ceil_div(Index x, Index y) { return (x + y - 1) / y; }
constexpr Index round_up(Index x, Index multiple) { return ceil_div(x, multiple) * multiple; }

// The length of the fewest near-equal parts, of at most `most`, that make up `total`.
constexpr Index even_part(Index total, Index most) {
  return total <= most ? total : ceil_div(total, ceil_div(total, most));
}

struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  // The part of this range that is inside `other`; perhaps empty.
  [[nodiscard]] constexpr Range within(Range other) const {
    const Index first = std::clamp(begin, other.begin, other.end);
    return {first, std::clamp(end, first, other.end)};
  }
};

// Visits `range` in order, in pieces of `step` and a shorter last one.
template <class Visit>
void for_each_step(Range range, Index step, Visit visit) {
  for (Index first = range.begin; first < range.end; first += step)
    visit(Range{first, std::min(first + step, range.end)});
}

struct Region {
  Range rows;
  Range cols;

  [[nodiscard]] constexpr Index area() const { return rows.size() * cols.size(); }
  [[nodiscard]] constexpr bool overlaps(const Region& other) const {
    return rows.overlaps(other.rows) && cols.overlaps(other.cols);
  }
  // `inner`, given from this region's corner, in the coordinates of this region's parent.
  [[nodiscard]] constexpr Region place(const Region& inner) const {
    return {{rows.begin + inner.rows.begin, rows.begin + inner.rows.end},
            {cols.begin + inner.cols.begin, cols.begin + inner.cols.end}};
  }
};

// A vector is one row whose `ld` is its increment, which may be zero or negative.
struct Matrix {
  std::byte* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index ld = 0;
  Index element_size = 0;

  // Inputs and outputs share this type; which operands are written is a property of the Call.
  template <class T>
  static Matrix of(const T* data, Index rows, Index cols, Index ld) {
    return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), rows, cols, ld, sizeof(T)};
  }

  void point_at(const void* first) { data = static_cast<std::byte*>(const_cast<void*>(first)); }

  [[nodiscard]] Index bytes() const { return rows * cols * element_size; }
  [[nodiscard]] bool contiguous() const { return ld == rows || cols == 1; }
  [[nodiscard]] Region whole() const { return {{0, rows}, {0, cols}}; }
  [[nodiscard]] std::byte* address(Index row, Index col) const { return data + (row + col * ld) * element_size; }
  [[nodiscard]] Matrix block(const Region& region) const {
    return {address(region.rows.begin, region.cols.begin), region.rows.size(), region.cols.size(), ld, element_size};
  }
  template <class T>
  [[nodiscard]] T& at(Index row, Index col) const {
    return reinterpret_cast<T*>(data)[row + col * ld];
  }
};

}  // namespace gpublas
