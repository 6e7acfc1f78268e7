#include "cli/problems/arrays.h"

#include <limits>
#include <utility>

#include "cli/problems/probing.h"
#include "cli/problems/solver_problem.h"

namespace gpublas::problems {

Array::Array(const SolverCall& call, std::string_view name) {
  const Operand operand = operand_named(call, name);
  matrix = operand.matrix;
  precision = operand.element == Element::real ? real_of(call.precision) : call.precision;
  if (!is_packed(call, name)) return;
  packed_uplo_ = letter_named(call, "uplo");
  packed_order_ = matrix.rows = matrix.cols = call.integer(call.position_of("n"));
}

Number Array::operator()(Index row, Index col) const {
  if (packed_uplo_ != 0) row = packed_place(packed_uplo_, packed_order_, row, std::exchange(col, 0));
  return with_type(precision, [&]<class T>(T) { return Number(matrix.at<T>(row, col)); });
}

Array Array::corner(Index rows, Index cols) const {
  Array part = *this;
  part.matrix = matrix.block({{0, rows}, {0, cols}});
  return part;
}

Vector Array::column(Index col) const {
  Vector values(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) values[row] = (*this)(row, col);
  return values;
}

Vector Array::times(const Vector& x, Op op) const { return problems::times(matrix, op, x, *this); }

Vector Array::triangle_times(char uplo, char diag, const Vector& x, Op op) const {
  return problems::times(matrix, op, x, [&](Index i, Index j) {
    if (i == j) return diag == 'U' ? 1 : (*this)(i, i);
    return (i < j) == (uplo == 'U') ? (*this)(i, j) : 0;
  });
}

Vector Array::hermitian_times(char uplo, const Vector& x, Op mirror) const {
  const auto half = [&](Index i, Index j) -> Number {
    if (i == j) return (conjugates(mirror) ? (*this)(i, i).real() : (*this)(i, i)) / 2.0;
    return (i < j) == (uplo == 'U') ? (*this)(i, j) : 0;
  };
  Vector y = problems::times(matrix, Op::none, x, half);
  std::ranges::transform(y, problems::times(matrix, mirror, x, half), y.begin(), std::plus());
  return y;
}

Vector Array::probe(Index length) const {
  Vector x = random_probe<Number>(length);
  for (Number& each : x) each.imag(is_complex(precision) ? each.imag() : 0);
  return x;
}

double length_of(const Vector& x) {
  long double squares = 0;
  for (const Number value : x) squares += std::norm(std::complex<long double>(value));
  return static_cast<double>(std::sqrt(squares));
}

Vector difference(Vector x, const Vector& y) {
  std::ranges::transform(x, y, x.begin(), std::minus());
  return x;
}

Vector scaled(Vector x, const Vector& factors) {
  std::ranges::transform(x, factors, x.begin(), std::multiplies());
  return x;
}

char Finished::letter(std::string_view name) const { return letter_named(after, name); }

double Finished::distance(const Vector& x, const Vector& y, double scale) const {
  const Matrix a = input("a").matrix;
  const double epsilon =
      is_double(after.precision) ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const double error = length_of(difference(x, y));
  return error == 0 ? 0 : error / std::max(scale, length_of(y)) / (epsilon * std::sqrt(std::max(a.rows, a.cols)));
}

}  // namespace gpublas::problems
