// A triangle of a symmetric or Hermitian matrix, or of its factor, that the caller holds in full or in packed storage.
// On the device it is always in full storage, so one solver serves both.
#pragma once

#include "core/solver_arguments.h"
#include "solvers/workspace.h"

namespace gpublas::solvers {

class StoredTriangle {
 public:
  StoredTriangle(const auto& call, const Operand& operand) : operand_(operand), order_(call.n), uplo_(call.uplo) {}

  [[nodiscard]] Band band() const { return lapack::triangle(uplo_); }
  [[nodiscard]] DeviceMatrix upload(Workspace& gpu) const;
  // With the other triangle too. The operand must not be constant.
  [[nodiscard]] DeviceMatrix upload_hermitian(Workspace& gpu) const;
  // Replaces the caller's triangle with that of `square`.
  [[nodiscard]] Workspace::Result result(Workspace& gpu, const DeviceMatrix& square) const;

 private:
  // A packed operand is a rectangle with half as many columns. At order 1 both kinds of storage are the same.
  [[nodiscard]] bool is_packed() const { return operand_.matrix.cols < order_; }

  Operand operand_;
  Index order_;
  char uplo_;
};

}  // namespace gpublas::solvers
