// Moving blocks between the caller's memory and pinned memory.
#pragma once

#include "core/matrix.h"

namespace gpublas::gpu {

// to = from + keep * to. With keep = 0, `to` is not read.
struct Merge {
  Precision precision{};
  Scalar keep{};
  bool real_diagonal = false;  // the band's edge then loses its imaginary parts
};

// Touches nothing outside the band, which is a triangle or everything.
void copy_block(const Matrix& from, const Matrix& to, Band band, const Merge& merge);

}  // namespace gpublas::gpu
