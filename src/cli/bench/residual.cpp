#include "cli/bench/residual.h"

#include <cmath>
#include <limits>

#include "cli/bench/probing.h"
#include "cli/bench/solver_problem.h"

namespace gpublas::bench {
namespace {

// A call's arrays, by what they are for.
struct Arrays {
  explicit Arrays(const SolverCall& call)
      : routine(call.routine),
        a(operand_named(call, "a").matrix),
        sides(operand_named(call, "b").matrix),
        uplo(letter_named(call, "uplo") == 'U' ? Uplo::upper : Uplo::lower),
        op(make_op(letter_named(call, "trans") == 'T' || letter_named(call, "trans") == 'C',
                   letter_named(call, "trans") == 'C')),
        is_triangle(letter_named(call, "uplo") != 0),
        is_factorised(operand_named(call, "a").is_written()) {
    for (const char* name : {"ipiv", "tau", "w"}) {
      if (call.position_of(name) >= 0) vector = operand_named(call, name).matrix;
    }
  }

  Routine routine;
  Matrix a, sides, vector;
  Uplo uplo;
  Op op;
  bool is_triangle, is_factorised;
};

template <class T>
class Residual {
 public:
  Residual(const SolverCall& before, const SolverCall& after) : before_(before), after_(after) {}

  [[nodiscard]] double worst() const {
    using enum Routine;
    const Routine routine = after_.routine;
    const Vector x = random_probe<E>(after_.a.cols);
    if (routine == orgqr) return distance(times_whole(after_.a, x), reflect(before_, x));
    if (routine == syevd) return eigenproblem(x);
    const double of_factors = !after_.is_factorised ? 0 : distance(times_factors(x, Op::none), times_input(x));
    if (routine == geqrf) return of_factors + stretch();
    if (after_.sides.cols == 0) return of_factors;
    // A solution is as good as its size allows.
    const Vector weights = random_probe<E>(after_.sides.cols);
    const Vector solution = times_whole(after_.sides, weights);
    const double scale = norm(times_factors(x, after_.op)) * (norm(solution) / norm(x));
    return of_factors + distance(times_factors(solution, after_.op), times_whole(before_.sides, weights), scale);
  }

 private:
  using E = Exact<T>;
  using Vector = std::vector<E>;

  static double norm(const Vector& x) {
    long double squares = 0;
    for (const E value : x) squares += std::norm(std::complex<long double>(value));
    return static_cast<double>(std::sqrt(squares));
  }

  [[nodiscard]] double distance(Vector x, const Vector& y, double scale = 0) const {
    std::ranges::transform(x, y, x.begin(), std::minus());
    const double unit = std::numeric_limits<Real<T>>::epsilon() * std::sqrt(std::max(after_.a.rows, after_.a.cols));
    return norm(x) == 0 ? 0 : norm(x) / std::max(scale, norm(y)) / unit;
  }

  static Vector times_whole(const Matrix& matrix, const Vector& x, Op op = Op::none) {
    return times(matrix, op, x, [&](Index i, Index j) { return matrix.at<T>(i, j); });
  }

  static Vector times_triangle(const Matrix& matrix, Uplo uplo, const Vector& x, Op op, auto diagonal) {
    return times(matrix, op, x, [&](Index i, Index j) {
      return i == j ? T(diagonal(matrix.at<T>(i, i))) : (i < j) == (uplo == Uplo::upper) ? matrix.at<T>(i, j) : T(0);
    });
  }

  [[nodiscard]] Vector times_input(const Vector& x) const {
    if (!before_.is_triangle) return times_whole(before_.a, x);
    const auto half = [](T diagonal) { return std::real(diagonal) / 2; };
    Vector y = times_triangle(before_.a, before_.uplo, x, Op::none, half);
    std::ranges::transform(y, times_triangle(before_.a, before_.uplo, x, Op::adjoint, half), y.begin(), std::plus());
    return y;
  }

  // The product of the reflectors, times x followed by zeros.
  static Vector reflect(const Arrays& call, Vector x) {
    x.resize(call.a.rows);
    for (Index j = call.vector.rows - 1; j >= 0; --j) {
      E sum = x[j];
      for (Index i = j + 1; i < call.a.rows; ++i) sum += multiply(conjugate(E(call.a.at<T>(i, j))), x[i]);
      sum *= E(call.vector.at<T>(j, 0));
      x[j] -= sum;
      for (Index i = j + 1; i < call.a.rows; ++i) x[i] -= multiply(E(call.a.at<T>(i, j)), sum);
    }
    return x;
  }

  // Q must keep lengths, also where R is too small to tell.
  [[nodiscard]] double stretch() const {
    const Vector x = random_probe<E>(after_.a.rows);
    return distance({norm(reflect(after_, x))}, {norm(x)});
  }

  [[nodiscard]] Vector times_factors(Vector x, Op op) const {
    const Matrix& a = after_.a;
    const std::identity stored;
    if (after_.is_triangle) {
      const bool upper = after_.uplo == Uplo::upper;
      x = times_triangle(a, after_.uplo, x, upper ? Op::none : Op::adjoint, stored);
      return times_triangle(a, after_.uplo, x, upper ? Op::adjoint : Op::none, stored);
    }
    const Index k = after_.vector.rows;
    const auto times_upper = [&] { x = times_triangle(a.block({{0, k}, {0, a.cols}}), Uplo::upper, x, op, stored); };
    const auto times_lower = [&] {
      x = times_triangle(a.block({{0, a.rows}, {0, k}}), Uplo::lower, x, op, [](T) { return T(1); });
    };
    if (after_.routine == Routine::geqrf) {
      times_upper();
      return reflect(after_, x);
    }
    const auto interchange = [&](Index row) { std::swap(x[row], x.at(after_.vector.at<int>(row, 0) - 1)); };
    for (Index row = 0; transposes(op) && row < k; ++row) interchange(row);
    if (transposes(op)) times_lower();
    times_upper();
    if (!transposes(op)) times_lower();
    for (Index row = k - 1; !transposes(op) && row >= 0; --row) interchange(row);
    return x;
  }

  [[nodiscard]] double eigenproblem(const Vector& x) const {
    const Real<T>* first = &after_.vector.at<Real<T>>(0, 0);
    const Vector values(first, first + after_.vector.rows);
    if (!std::is_sorted(first, first + after_.vector.rows)) return HUGE_VAL;
    if (!after_.is_factorised) return invariants(values);
    const Vector y = times_whole(after_.a, x);
    Vector scaled = x;
    std::ranges::transform(x, values, scaled.begin(), std::multiplies());
    const double scale = norm(x) * std::max(std::abs(values.front()), std::abs(values.back()));
    return distance(times_whole(after_.a, scaled), times_input(y), scale) +
           distance(times_whole(after_.a, y, Op::adjoint), x);
  }

  // Eigenvalues have their matrix's trace and Frobenius norm.
  [[nodiscard]] double invariants(const Vector& values) const {
    const Index n = after_.a.cols;
    E trace = 0, sum = 0;
    Vector column_norms;
    for (Index j = 0; j < n; ++j) {
      trace += std::real(before_.a.at<T>(j, j));
      sum += values[j];
      Vector column{std::real(before_.a.at<T>(j, j))};
      for (Index i = before_.uplo == Uplo::upper ? 0 : j + 1; i < (before_.uplo == Uplo::upper ? j : n); ++i)
        column.push_back(std::sqrt(2.0) * E(before_.a.at<T>(i, j)));
      column_norms.push_back(norm(column));
    }
    return distance({sum / std::sqrt(n), norm(values)}, {trace / std::sqrt(n), norm(column_norms)});
  }

  Arrays before_, after_;
};

}  // namespace

double residual(const SolverCall& before, const SolverCall& after) {
  return with_type(after.precision, [&]<class T>(T) { return Residual<T>(before, after).worst(); });
}

}  // namespace gpublas::bench
