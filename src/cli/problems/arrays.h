// A LAPACK call's arrays of any precision, as factors of products with vectors.
#pragma once

#include <complex>
#include <vector>

#include "core/solver_call.h"

namespace gpublas::problems {

using Number = std::complex<double>;
using Vector = std::vector<Number>;

struct Array {
  // Empty if the routine has none of this name.
  Array(const SolverCall& call, std::string_view name);

  [[nodiscard]] Number operator()(Index row, Index col = 0) const;
  [[nodiscard]] Array corner(Index rows, Index cols) const;
  [[nodiscard]] Vector column(Index col = 0) const;

  [[nodiscard]] Vector times(const Vector& x, Op op = Op::none) const;
  [[nodiscard]] Vector triangle_times(char uplo, char diag, const Vector& x, Op op = Op::none) const;
  // For the matrix of which it holds a triangle. With Op::transpose, that is symmetric instead.
  [[nodiscard]] Vector hermitian_times(char uplo, const Vector& x, Op mirror = Op::adjoint) const;
  // Random, and real if the array is.
  [[nodiscard]] Vector probe(Index length) const;

  Matrix matrix;
  Precision precision;

 private:
  char packed_uplo_ = 0;  // `matrix` then has the shape of the square
  Index packed_order_ = 0;
};

double length_of(const Vector& x);
Vector difference(Vector x, const Vector& y);
Vector scaled(Vector x, const Vector& factors);

// A call, and the same on a copy of its input.
struct Finished {
  [[nodiscard]] Array input(std::string_view name) const { return {before, name}; }
  [[nodiscard]] Array output(std::string_view name) const { return {after, name}; }
  [[nodiscard]] char letter(std::string_view name) const;
  [[nodiscard]] Op trans() const {
    return make_op(letter("trans") == 'T' || letter("trans") == 'C', letter("trans") == 'C');
  }
  // From x to y, relative to y or to `scale`, in the units of residual().
  [[nodiscard]] double distance(const Vector& x, const Vector& y, double scale = 0) const;

  const SolverCall &before, &after;
};

}  // namespace gpublas::problems
