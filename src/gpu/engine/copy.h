// Moving blocks between the caller's memory and pinned memory.
#pragma once

#include "core/matrix.h"

namespace gpublas::gpu {

// to = from + keep * to. With keep = 0, `to` is not read.
struct Merge {
  Precision precision{};
  Scalar keep{};
  bool real_diagonal = false;  // the band's edge then loses its imaginary parts
  bool tests_numbers = false;
  bool stays_in_cache = false;  // this thread is about to read `to`
};

// Touches nothing outside the band, which is a triangle or everything. True if it has tested all of `from` on the
// way and found it finite, which it does only where that costs no time.
bool copy_block(const Matrix& from, const Matrix& to, Band band, const Merge& merge);

}  // namespace gpublas::gpu
