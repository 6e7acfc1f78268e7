#pragma once

#include <algorithm>

#include "core/matrix.h"

namespace gpublas::gpu {

// A matrix cut, in storage order or its reverse, into near-equal parts of bounded size: whole columns, or pieces of
// one column.
class Cut {
 public:
  Cut() = default;
  Cut(const Matrix& matrix, Index most_bytes, bool reversed = false)
      : rows_(matrix.rows), cols_(matrix.cols), reversed_(reversed) {
    const Index most = std::max<Index>(1, most_bytes / matrix.element_size);
    part_rows_ = even_part(rows_, most);
    part_cols_ = even_part(cols_, std::max<Index>(1, most / rows_));
  }

  [[nodiscard]] Index size() const { return ceil_div(rows_, part_rows_) * ceil_div(cols_, part_cols_); }

  Region operator[](Index part) const {
    if (reversed_) part = size() - 1 - part;
    const Index per_column = ceil_div(rows_, part_rows_);
    const Index row = part % per_column * part_rows_;
    const Index col = part / per_column * part_cols_;
    return {{row, std::min(row + part_rows_, rows_)}, {col, std::min(col + part_cols_, cols_)}};
  }

 private:
  Index rows_ = 0, cols_ = 0;
  Index part_rows_ = 1, part_cols_ = 1;
  bool reversed_ = false;
};

}  // namespace gpublas::gpu
