// Columns of equal length, as after standardising, and those past the rank leave the order of a pivoted QR to rounding.
#pragma once

#include "core/matrix.h"

namespace gpublas::canonical {

// Whether at each step the chosen column was the longest beyond doubt. `factors` holds R in its upper triangle.
bool has_clear_pivots(const Matrix& factors, Precision precision);

}  // namespace gpublas::canonical
