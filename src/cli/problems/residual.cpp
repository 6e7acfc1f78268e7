#include "cli/problems/residual.h"

#include <cmath>
#include <stdexcept>
#include <string>

#include "cli/problems/solver_problem.h"
#include "cli/problems/spectral_residuals.h"

namespace gpublas::problems {
namespace {

Vector tau_of(const SolverCall& call) {
  const Array blocks(call, "t");
  Vector tau = Array(call, "tau").column();
  for (Index j = 0; j < blocks.matrix.cols; ++j) tau.push_back(blocks(j % blocks.matrix.rows, j));
  return tau;
}

// op(Q) times x followed by zeros, for the reflectors in `call`.
Vector reflect(const SolverCall& call, Vector x, Op op = Op::none) {
  const Array a(call, "a");
  const Vector tau = tau_of(call);
  x.resize(a.matrix.rows);
  for (Index step = 0; step < std::ssize(tau); ++step) {
    const Index j = op == Op::none ? std::ssize(tau) - 1 - step : step;
    const Vector v = a.column(j);
    Number sum = x[j];
    for (Index i = j + 1; i < a.matrix.rows; ++i) sum += std::conj(v[i]) * x[i];
    sum *= op == Op::none ? tau[j] : std::conj(tau[j]);
    x[j] -= sum;
    for (Index i = j + 1; i < a.matrix.rows; ++i) x[i] -= v[i] * sum;
  }
  return x;
}

Vector lu_times(const SolverCall& call, Vector x, Op op) {
  const Array a(call, "a");
  const Matrix pivots = operand_named(call, "ipiv").matrix;
  const Index k = pivots.rows;
  const auto times_upper = [&] { x = a.corner(k, a.matrix.cols).triangle_times('U', 'N', x, op); };
  const auto times_lower = [&] { x = a.corner(a.matrix.rows, k).triangle_times('L', 'U', x, op); };
  const auto interchange = [&](Index row) { std::swap(x[row], x.at(pivots.at<int>(row, 0) - 1)); };
  for (Index row = 0; transposes(op) && row < k; ++row) interchange(row);
  if (transposes(op)) times_lower();
  times_upper();
  if (!transposes(op)) times_lower();
  for (Index row = k - 1; !transposes(op) && row >= 0; --row) interchange(row);
  return x;
}

// What gives the other triangle.
Op mirror_of(const SolverCall& call) {
  using enum Routine;
  return is_among(call.routine, {sytrf, sytrs, sysv, sytri}) ? Op::transpose : Op::adjoint;
}

// L is a product of interchanges and of the columns under each block of D. An upper triangle is read backwards.
Vector blocks_times(const SolverCall& call, Vector x) {
  const Array a(call, "a");
  const Matrix pivots = operand_named(call, "ipiv").matrix;
  const Index n = pivots.rows;
  const bool is_upper = letter_named(call, "uplo") == 'U', is_hermitian = conjugates(mirror_of(call));
  const auto place = [&](Index i) { return is_upper ? n - 1 - i : i; };
  const auto below = [&](Index i, Index j) { return a(place(i), place(j)); };
  const auto above = [&](Index i, Index j) { return is_hermitian ? std::conj(below(j, i)) : below(j, i); };
  const auto interchange = [&](Index i) { std::swap(x[place(i)], x.at(std::abs(pivots.at<int>(place(i), 0)) - 1)); };
  std::vector<Range> blocks;
  for (Index i = 0; i < n; i = blocks.back().end) blocks.push_back({i, i + (pivots.at<int>(place(i), 0) < 0 ? 2 : 1)});
  for (const auto [first, end] : blocks) {
    interchange(end - 1);
    for (Index i = first; i < end; ++i) {
      for (Index j = end; j < n; ++j) x[place(i)] += above(i, j) * x[place(j)];
    }
    const Index last = end - 1;
    const Number top = x[place(first)], bottom = x[place(last)];
    x[place(first)] = below(first, first) * top + (last > first ? above(first, last) * bottom : 0);
    if (last > first) x[place(last)] = below(last, first) * top + below(last, last) * bottom;
  }
  for (; !blocks.empty(); blocks.pop_back()) {
    const auto [first, end] = blocks.back();
    for (Index j = first; j < end; ++j) {
      for (Index i = end; i < n; ++i) x[place(i)] += below(i, j) * x[place(j)];
    }
    interchange(end - 1);
  }
  return x;
}

// op(A) x, where the call's `a` holds A as a triangle, or as factors.
Vector factors_times(const SolverCall& call, const Vector& x, Op op = Op::none) {
  const Array a(call, "a");
  const char uplo = letter_named(call, "uplo"), diag = letter_named(call, "diag");
  if (uplo == 0) return lu_times(call, x, op);
  if (diag != 0) return a.triangle_times(uplo, diag, x, op);
  if (call.position_of("ipiv") >= 0) return blocks_times(call, x);
  const Vector y = a.triangle_times(uplo, 'N', x, uplo == 'U' ? Op::none : Op::adjoint);
  return a.triangle_times(uplo, 'N', y, uplo == 'U' ? Op::adjoint : Op::none);
}

// A x, where `a` holds A whole, as a Hermitian matrix or as a triangle.
Vector stored_times(const Finished& call, const Array& a, const Vector& x) {
  const char uplo = call.letter("uplo"), diag = call.letter("diag");
  return uplo == 0   ? a.times(x)
         : diag == 0 ? a.hermitian_times(uplo, x, mirror_of(call.after))
                     : a.triangle_times(uplo, diag, x);
}

double of_linear_system(const Finished& call, const Vector& x) {
  const bool factorises = operand_named(call.after, "a").is_written();
  const double of_factors =
      !factorises ? 0 : call.distance(factors_times(call.after, x), stored_times(call, call.input("a"), x));
  const Array sides = call.output("b");
  if (sides.matrix.cols == 0) return of_factors;
  // A solution is as good as its size allows.
  const Vector weights = sides.probe(sides.matrix.cols), solution = sides.times(weights);
  const double scale = length_of(factors_times(call.after, x, call.trans())) * (length_of(solution) / length_of(x));
  return of_factors +
         call.distance(factors_times(call.after, solution, call.trans()), call.input("b").times(weights), scale);
}

// What lies beyond the rank is taken to be negligible.
double of_pivoted_cholesky(const Finished& call, const Vector& x) {
  const char uplo = call.letter("uplo");
  const Matrix order = operand_named(call.after, "piv").matrix;
  const Index n = order.rows, rank = operand_named(call.after, "rank").matrix.at<int>(0, 0);
  const auto in_order = [&](const Vector& y) {
    Vector moved(n);
    for (Index i = 0; i < n; ++i) moved[i] = y.at(order.at<int>(i, 0) - 1);
    return moved;
  };
  const Array factor = uplo == 'U' ? call.output("a").corner(rank, n) : call.output("a").corner(n, rank);
  const Vector half = factor.triangle_times(uplo, 'N', in_order(x), uplo == 'U' ? Op::none : Op::adjoint);
  return call.distance(factor.triangle_times(uplo, 'N', half, uplo == 'U' ? Op::adjoint : Op::none),
                       in_order(call.input("a").hermitian_times(uplo, x)));
}

// With Bunch and Kaufman's pivots, errors grow like the order and not like its root.
double growth_of_blocks(Index n) { return std::max(1.0, std::sqrt(static_cast<double>(n)) / 16); }

// Q must keep lengths, also where R is too small to tell.
double of_qr(const Finished& call, const Vector& x) {
  const Array a = call.output("a");
  const Vector y = a.corner(std::min(a.matrix.rows, a.matrix.cols), a.matrix.cols).triangle_times('U', 'N', x);
  const Vector z = a.probe(a.matrix.rows);
  Vector in_order = x;
  const Matrix order = operand_named(call.after, "jpvt").matrix;
  for (Index j = 0; j < order.rows; ++j) in_order.at(order.at<int>(j, 0) - 1) = x[j];
  return call.distance(reflect(call.after, y), call.input("a").times(in_order)) +
         call.distance({length_of(reflect(call.after, z))}, {length_of(z)});
}

double of_reflection(const Finished& call) {
  const Array c = call.input("c");
  const Vector x = c.probe(c.matrix.cols);
  const Op op = call.trans() == Op::none ? Op::none : Op::adjoint;
  const Vector expected =
      call.letter("side") == 'L' ? reflect(call.before, c.times(x), op) : c.times(reflect(call.before, x, op));
  return call.distance(call.output("c").times(x), expected);
}

// The residual must be orthogonal to the columns.
double of_least_squares(const Finished& call, const Vector& x) {
  const Array a = call.input("a");
  const Op op = call.trans() == Op::none ? Op::none : Op::adjoint, back = op == Op::none ? Op::adjoint : Op::none;
  const Vector weights = a.probe(call.input("b").matrix.cols);
  const auto combined = [&](const Array& b, Op of_a) {
    return b.corner(of_a == Op::none ? a.matrix.rows : a.matrix.cols, b.matrix.cols).times(weights);
  };
  const Vector side = combined(call.input("b"), op), solution = combined(call.output("b"), back);
  const Vector image = a.times(x);
  const double size = length_of(a.times(image, Op::adjoint)) / length_of(image);
  return call.distance(a.times(a.times(solution, op), back), a.times(side, back),
                       size * (size * length_of(solution) + length_of(side)));
}

// A problem's factors are each within a tenth of the identity, and the norm that it passes is 1.
double of_condition(const Finished& call) { return std::abs(call.output("rcond")(0) - 1.0) < 0.25 ? 0 : HUGE_VAL; }

double of_norm(const Finished& call) {
  const Array a = call.input("a");
  const char uplo = call.letter("uplo"), diag = call.letter("diag"), norm = call.letter("norm");
  std::vector<double> rows(a.matrix.rows), cols(a.matrix.cols);
  long double squares = 0;
  double largest = 0;
  const auto add = [&](Index i, Index j, double modulus) {
    rows[i] += modulus;
    cols[j] += modulus;
    squares += modulus * modulus;
    largest = std::max(largest, modulus);
  };
  for (Index j = 0; j < a.matrix.cols; ++j) {
    for (Index i = uplo == 'L' ? j : 0; i < a.matrix.rows && (uplo != 'U' || i <= j); ++i) {
      const bool is_real = i == j && call.after.routine == Routine::lanhe;
      const double modulus = i == j && diag == 'U' ? 1 : std::abs(is_real ? a(i, j).real() : a(i, j));
      add(i, j, modulus);
      if (uplo != 0 && diag == 0 && i != j) add(j, i, modulus);
    }
  }
  if (norm == 'F' || norm == 'E') largest = static_cast<double>(std::sqrt(squares));
  if (norm == 'I' || norm == '1' || norm == 'O') largest = std::ranges::max(norm == 'I' ? rows : cols);
  return call.distance(call.output("value").column(), {largest});
}

}  // namespace

double residual(const SolverCall& before, const SolverCall& after) {
  using enum Routine;
  const Finished call{before, after};
  const Array a = call.output("a");
  const Vector x = a.probe(a.matrix.cols);
  switch (after.routine) {
    case getri:
    case potri:
    case pptri:
    case sytri:
    case hetri:
    case trtri: return call.distance(stored_times(call, a, factors_times(before, x)), x);
    case gecon:
    case pocon:
    case trcon:
    case sycon:
    case hecon: return of_condition(call);
    case lange:
    case lansy:
    case lanhe:
    case lantr: return of_norm(call);
    case sytrf:
    case hetrf:
    case sysv:
    case hesv: return of_linear_system(call, x) / growth_of_blocks(a.matrix.rows);
    case geqrf:
    case geqrt:
    case geqp3: return of_qr(call, x);
    case orgqr: return call.distance(a.times(x), reflect(before, x));
    case ormqr: return of_reflection(call);
    case gels:
    case gelsy: return of_least_squares(call, x);
    case gelsd:
    case gelss: return of_least_squares(call, x) + of_singular_values(call);
    case gesdd:
    case gesvd: return of_singular_values(call) + of_singular_vectors(call);
    case geev:
    case geevx: return of_general_eigenproblem(call);
    case gees:
    case geesx: return of_general_eigenproblem(call) + of_schur_form(call);
    case syevd:
    case syev:
    case syevx:
    case syevr:
    case sygvd:
    case sygv:
    case sygvx:
    case spev:
    case spevd:
    case spevx:
    case spgv:
    case spgvd:
    case spgvx: return of_hermitian_eigenproblem(call);
    case sygst: return of_reduction(call);
    case trsyl: return of_sylvester_equation(call);
    case pstrf: return of_pivoted_cholesky(call, x);
    case getrf:
    case getrs:
    case gesv:
    case potrf:
    case potrs:
    case posv:
    case pptrf:
    case pptrs:
    case ppsv:
    case sytrs:
    case hetrs:
    case trtrs: return of_linear_system(call, x);
    default:
      throw std::logic_error(std::string("there is no check for ") + routine_name(after.routine, after.precision));
  }
}

}  // namespace gpublas::problems
