// Moving blocks between the caller's memory and pinned memory.
#pragma once

#include "core/matrix.h"

namespace gpublas::gpu {

// to = from + keep * to. With keep = 0, `to` is not read.
void copy_block(const Matrix& from, const Matrix& to, Precision precision, const Scalar& keep);

}  // namespace gpublas::gpu
