// Full, band and packed matrices behind one view, so that Level 2 is written once for all three.
#pragma once

#include "core/call.h"
#include "cpu/vector.h"

namespace gpublas::cpu {

template <class T>
class Columns {
 public:
  // All of `matrix`, or all of its band.
  Columns(const Call& call, const Matrix& matrix)
      : data_(reinterpret_cast<T*>(matrix.data)),
        rows_(matrix.rows),
        ld_(matrix.ld),
        storage_(storage(call.routine)),
        below_(storage_ == Storage::band ? call.below : matrix.rows),
        above_(storage_ == Storage::band ? call.above : matrix.cols) {}

  Columns(const Call& call, const Matrix& matrix, Uplo triangle) : Columns(call, matrix) {
    (triangle == Uplo::upper ? below_ : above_) = 0;
  }

  // The rows of column j that are stored.
  [[nodiscard]] Range rows(Index j) const { return Range{j - above_, j + below_ + 1}.within({0, rows_}); }
  // The same for a triangle, without the diagonal.
  [[nodiscard]] Range off_diagonal(Index j) const {
    return below_ == 0 ? Range{rows(j).begin, j} : Range{j + 1, rows(j).end};
  }

  // Indexed by row; only rows(j) may be touched.
  Vector<T> operator[](Index j) const {
    if (storage_ == Storage::full) return {data_ + j * ld_, rows_};
    if (storage_ == Storage::band) return {data_ + j * ld_ + above_ - j, rows_};
    return {data_ + (below_ == 0 ? j * (j + 1) / 2 : j * rows_ - j * (j + 1) / 2), rows_};
  }

 private:
  T* data_;
  Index rows_, ld_;
  Storage storage_;
  Index below_, above_;
};

}  // namespace gpublas::cpu
