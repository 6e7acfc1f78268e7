// The matrices that a solver works with.
#pragma once

#include <complex>

#include "core/matrix.h"
#include "gpu/kernels/bodies.h"

namespace gpublas::solvers {

struct DeviceMatrix : Matrix {
  Precision precision{};  // of no meaning for integers

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the same, keeping the precision
  [[nodiscard]] DeviceMatrix block(const Region& region) const { return {Matrix::block(region), precision}; }
  [[nodiscard]] DeviceMatrix corner(Index first_rows, Index first_cols) const {
    return block({{0, first_rows}, {0, first_cols}});
  }
  [[nodiscard]] DeviceMatrix columns(Range range) const { return block({{0, rows}, range}); }
  [[nodiscard]] DeviceMatrix rows_in(Range range) const { return block({range, {0, cols}}); }
  // As one row.
  [[nodiscard]] DeviceMatrix diagonal() const {
    return {{data, 1, std::min(rows, cols), ld + 1, element_size}, precision};
  }
  [[nodiscard]] gpu::kernels::Array array() const { return {data, rows, cols, ld, is_double(precision)}; }
  [[nodiscard]] int* integers() const { return &at<int>(0, 0); }
  [[nodiscard]] double* doubles() const { return &at<double>(0, 0); }
  // Of a column of doubles.
  [[nodiscard]] gpu::kernels::Peak* peaks() const { return &at<gpu::kernels::Peak>(0, 0); }
};

using gpu::kernels::Diagonal;

// A matrix, or a triangle of it.
struct Factor {
  DeviceMatrix matrix;
  Band band{};
  Diagonal diagonal = Diagonal::stored;
};

inline Diagonal diagonal_named(char diag) { return diag == 'U' ? Diagonal::one : Diagonal::stored; }

inline Factor upper(const DeviceMatrix& a) { return {a.corner(std::min(a.rows, a.cols), a.cols), {.highest = 0}}; }
inline Factor lower(const DeviceMatrix& a) { return {a.corner(a.rows, std::min(a.rows, a.cols)), {.lowest = 0}}; }
inline Factor unit_lower(const DeviceMatrix& a) { return {lower(a).matrix, {.lowest = 0}, Diagonal::one}; }

// A small matrix that has been read from the device, in double precision. Its memory is the workspace's.
class CpuMatrix {
 public:
  explicit CpuMatrix(const Matrix& storage)
      : values_(&storage.at<double>(0, 0)), rows_(storage.rows), parts_(storage.element_size / Index{sizeof(double)}) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] bool is_complex() const { return parts_ == 2; }
  [[nodiscard]] double real(Index row, Index col = 0) const { return values_[(row + col * rows_) * parts_]; }
  [[nodiscard]] double imag(Index row, Index col = 0) const {
    return is_complex() ? values_[(row + col * rows_) * 2 + 1] : 0;
  }
  [[nodiscard]] std::complex<double> operator()(Index row, Index col = 0) const {
    return {real(row, col), imag(row, col)};
  }

 private:
  const double* values_;
  Index rows_, parts_;
};

}  // namespace gpublas::solvers
