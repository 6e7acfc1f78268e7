// Finding the numbers that are not finite. It looks only at their bits, and so raises no exception itself.
#pragma once

#include <cstdint>

#include "core/matrix.h"

namespace gpublas::gpu {

// A set of these. It is empty for finite numbers.
using Specials = std::uint8_t;
inline constexpr Specials kInfinity = 1, kQuietNan = 2, kSignallingNan = 4;

// Of the real numbers in so many bytes.
bool are_finite(const std::byte* data, Index bytes, Precision precision);
Specials specials_in(const std::byte* data, Index bytes, Precision precision);

// Calls visit(row, col, specials) for each element of the band that is not finite.
template <class Visit>
void for_each_special(const Matrix& matrix, Band band, Precision precision, Visit visit) {
  if (band.surrounds(matrix.whole()) && matrix.contiguous() && are_finite(matrix.data, matrix.bytes(), precision))
    return;
  for (Index col = 0; col < matrix.cols; ++col) {
    constexpr Index kRun = 256;
    for_each_step(trim({{0, matrix.rows}, {col, col + 1}}, band).rows, kRun, [&](Range rows) {
      if (are_finite(matrix.address(rows.begin, col), rows.size() * matrix.element_size, precision)) return;
      for (Index row = rows.begin; row < rows.end; ++row) {
        if (const Specials found = specials_in(matrix.address(row, col), matrix.element_size, precision))
          visit(row, col, found);
      }
    });
  }
}

inline Specials specials_in(const Matrix& matrix, Band band, Precision precision) {
  Specials all = 0;
  for_each_special(matrix, band, precision, [&](Index /*row*/, Index /*col*/, Specials found) { all |= found; });
  return all;
}

}  // namespace gpublas::gpu
