// Non-owning views of column-major storage, in CPU or GPU memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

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

  constexpr bool operator==(const Range&) const = default;
  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] constexpr bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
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
  [[nodiscard]] constexpr bool contains(const Region& other) const {
    return rows.contains(other.rows) && cols.contains(other.cols);
  }
  [[nodiscard]] constexpr Region within(const Region& other) const {
    return {rows.within(other.rows), cols.within(other.cols)};
  }
  // This region as seen from the corner of `outer`.
  [[nodiscard]] constexpr Region from(const Region& outer) const {
    return {{rows.begin - outer.rows.begin, rows.end - outer.rows.begin},
            {cols.begin - outer.cols.begin, cols.end - outer.cols.begin}};
  }
  // `inner`, given from this region's corner, in the coordinates of this region's parent.
  [[nodiscard]] constexpr Region place(const Region& inner) const {
    return {{rows.begin + inner.rows.begin, rows.begin + inner.rows.end},
            {cols.begin + inner.cols.begin, cols.begin + inner.cols.end}};
  }
};

// Visits the up to four rectangles of `region` that surround `hole`, which lies inside it.
template <class Visit>
void for_each_around(const Region& region, const Region& hole, Visit visit) {
  const auto [rows, cols] = region;
  for (const Region& part :
       {Region{{rows.begin, hole.rows.begin}, cols}, Region{{hole.rows.end, rows.end}, cols},
        Region{hole.rows, {cols.begin, hole.cols.begin}}, Region{hole.rows, {hole.cols.end, cols.end}}}) {
    if (part.area() > 0) visit(part);
  }
}

// The elements (i, j) of a matrix that have lowest <= i - j <= highest.
struct Band {
  static constexpr Index kFar = Index{1} << 40;
  Index lowest = -kFar;
  Index highest = kFar;

  [[nodiscard]] constexpr bool is_empty() const { return lowest > highest; }
  // The same elements as seen from the corner of `region`.
  [[nodiscard]] constexpr Band from(const Region& region) const {
    const Index offset = region.rows.begin - region.cols.begin;
    return {lowest - offset, highest - offset};
  }
  // Whether the region lies inside the band and touches neither of its edges.
  [[nodiscard]] constexpr bool surrounds(const Region& region) const {
    return region.rows.begin - region.cols.end >= lowest && region.rows.end - region.cols.begin <= highest;
  }
};

// The smallest region that holds all of the band's elements in `region`.
constexpr Region trim(const Region& region, Band band) {
  const auto [rows, cols] = region;
  return {Range{cols.begin + band.lowest, cols.end + band.highest}.within(rows),
          Range{rows.begin - band.highest, rows.end - band.lowest}.within(cols)};
}

// Visits rectangles that hold the band's elements in `region`. A triangle is a staircase with steps of `edge`.
template <class Visit>
void for_each_stair(const Region& region, Band band, Index edge, Visit visit) {
  const auto add = [&](Range cols) {
    const Region part = trim({region.rows, cols}, band);
    if (cols.size() > 0 && part.area() > 0) visit(part);
  };
  if (band.surrounds(region)) return add(region.cols);
  const Range diagonal = region.rows.within(region.cols);
  add({region.cols.begin, diagonal.begin});
  for_each_step(diagonal, edge, add);
  add({diagonal.end, region.cols.end});
}

// A BLAS vector is one row whose `ld` is its increment, which may be zero or negative.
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

  static Matrix of_bytes(const void* data, Index bytes) { return of(static_cast<const char*>(data), bytes, 1, bytes); }

  void point_at(const void* first) { data = static_cast<std::byte*>(const_cast<void*>(first)); }

  [[nodiscard]] Index bytes() const { return rows * cols * element_size; }
  // The addresses from its lowest byte to its highest. It must not be empty.
  [[nodiscard]] Range extent() const {
    const auto first = reinterpret_cast<std::intptr_t>(data);
    const Index across = (cols - 1) * ld * element_size;
    return {first + std::min<Index>(across, 0), first + std::max<Index>(across, 0) + rows * element_size};
  }
  [[nodiscard]] bool needs_64_bits() const { return (rows | cols | ld) > INT32_MAX; }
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
