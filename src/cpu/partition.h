// Sharing out the part of a matrix that lies within a band.
#pragma once

#include "core/matrix.h"

namespace gpublas::cpu {

// One of `parts` regions that hold near-equal shares of the band, and are near square, so that they need the least
// packing. Cuts fall on multiples of `row_unit` and `col_unit`. A share may be empty.
Region share(Region region, Band band, Index part, Index parts, Index row_unit, Index col_unit);

}  // namespace gpublas::cpu
