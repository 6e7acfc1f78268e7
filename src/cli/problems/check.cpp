#include "cli/problems/check.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/problems/case.h"
#include "cli/problems/probing.h"
#include "cli/problems/residual.h"

namespace gpublas::problems {
namespace {

// Roundings of random data add up like a random walk. This is far above that, and far below TF32 or a wrong element.
template <class T>
double tolerance(Index terms) {
  return 8 * std::sqrt(static_cast<double>(terms + 4)) * std::numeric_limits<Real<T>>::epsilon();
}

// Freivalds's test: C x against alpha A (B x) + beta C0 x, for a random x.
template <class T>
Accuracy check_product(const Call& call, double input_rounding) {
  using E = Exact<T>;
  const auto held = [](const Matrix& matrix) { return [&matrix](Index i, Index j) { return matrix.at<T>(i, j); }; };
  const std::vector<E> x = random_probe<E>(call.c.cols);
  const std::vector<E> actual = times(call.c, Op::none, x, held(call.c));
  const std::vector<E> product = times(call.a, call.op_a, times(call.b, call.op_b, x, held(call.b)), held(call.a));
  const E beta(call.beta.as<T>());
  const std::vector<E> old =
      beta == E()
          ? std::vector<E>(actual.size())
          : times(call.c, Op::none, x, [&](Index i, Index j) { return random_element<T>(kSeedC, i + j * call.c.ld); });
  const double typical =
      std::sqrt(static_cast<double>(call.c.cols) * (static_cast<double>(call.depth()) + std::norm(beta)));
  const double bound = typical * (tolerance<T>(call.depth()) + tolerance<E>(call.c.cols) + 2 * input_rounding);
  bool right = true;
  double error_squares = 0;
  double squares = 0;
  for (Index i = 0; i < call.c.rows; ++i) {
    const E expected = product[i] + beta * old[i];
    right = right && std::abs(actual[i] - expected) <= bound;
    error_squares += std::norm(actual[i] - expected);
    squares += std::norm(expected);
  }
  return {right, std::sqrt(error_squares / squares)};
}

template <class T>
bool level1_is_right(const Call& call) {
  const auto x = [&](Index i) { return call.a.at<T>(0, i); };
  long double sum = 0;
  Index largest = 0;
  for (Index i = 0; i < call.a.cols; ++i) {
    const auto old = [&](Seed seed) { return random_element<T>(seed, i * call.c.ld); };
    if (call.routine == Routine::axpy && call.c.at<T>(0, i) != x(i) + old(kSeedC)) return false;
    if (call.routine == Routine::swap && (call.c.at<T>(0, i) != old(kSeedA) || x(i) != old(kSeedC))) return false;
    const T factor = call.routine == Routine::dot    ? call.b.at<T>(0, i)
                     : call.routine == Routine::asum ? std::copysign(T(1), x(i))
                                                     : x(i);
    sum += static_cast<long double>(x(i)) * factor;
    if (std::abs(x(i)) > std::abs(x(largest))) largest = i;
  }
  if (!call.is_reduction()) return true;
  if (call.routine == Routine::iamax) return call.c.at<Index>(0, 0) == largest + 1;
  const long double expected = call.routine == Routine::nrm2 ? std::sqrt(sum) : sum;
  return std::abs(call.c.at<T>(0, 0) - expected) <=
         tolerance<T>(call.a.cols) * std::max<long double>(expected, std::sqrt(call.a.cols));
}

// The other routines, element by element, from their definitions.
template <class T>
class Definition {
 public:
  explicit Definition(const Call& call) : call_(call) {}

  [[nodiscard]] bool holds_at(Index i, Index j) const {
    if (call_.is_triangle(Role::c) && !in_triangle(i, j)) std::swap(i, j);
    const bool real = i == j && has_real_diagonal(call_.routine);
    Exact<T> sum = Exact<T>(call_.beta.as<T>()) * (real ? std::real(old(i, j)) : old(i, j));
    double squares = std::norm(sum);
    for (Index l = 0; l < call_.depth(); ++l) {
      const Exact<T> next = term(i, j, l);
      sum += next;
      squares += std::norm(next);
    }
    const Exact<T> total = is_among(call_.routine, {Routine::trsm, Routine::trsv}) ? old(i, j) : at(call_.c, i, j);
    return std::abs(total - sum) <= tolerance<T>(call_.depth()) * std::max(std::sqrt(squares), std::abs(sum));
  }

 private:
  static Exact<T> at(const Matrix& matrix, Index i, Index j, Op op = Op::none) {
    return conjugate_if(conjugates(op), transposes(op) ? matrix.at<T>(j, i) : matrix.at<T>(i, j));
  }
  [[nodiscard]] Exact<T> old(Index i, Index j) const { return random_element<T>(kSeedC, i + j * call_.c.ld); }
  [[nodiscard]] bool in_triangle(Index i, Index j) const { return call_.uplo == Uplo::upper ? i <= j : i >= j; }

  [[nodiscard]] Exact<T> square(Index i, Index j) const {
    if (is_triangular(call_)) {
      return (transposes(call_.op_a) ? in_triangle(j, i) : in_triangle(i, j)) ? at(call_.a, i, j, call_.op_a) : 0;
    }
    const bool hermitian = call_.routine != Routine::symm;
    if (hermitian && i == j) return std::real(at(call_.a, i, i));
    return at(call_.a, i, j, in_triangle(i, j) ? Op::none : make_op(true, hermitian));
  }

  [[nodiscard]] Exact<T> term(Index i, Index j, Index l) const {
    using enum Routine;
    const auto outer = [&](const Matrix& x, const Matrix& y) {
      return at(x, i, l, call_.op_a) *
             conjugate_if(call_.routine == herk || call_.routine == her2k, at(y, j, l, call_.op_a));
    };
    const auto other = [&](Index row, Index col) {
      return call_.routine == trmm ? old(row, col) : at(call_.routine == trsm ? call_.c : call_.b, row, col);
    };
    switch (call_.routine) {
      case gemv: return at(call_.a, j, l, call_.op_a) * at(call_.b, 0, l);
      case symv: return square(j, l) * at(call_.b, 0, l);
      case trsv: return square(j, l) * at(call_.c, 0, l);
      case ger: return at(call_.a, 0, i) * at(call_.b, 0, j);
      case gemmtr: return at(call_.a, i, l, call_.op_a) * at(call_.b, l, j, call_.op_b);
      case syrk:
      case herk: return outer(call_.a, call_.a);
      case syr2k:
      case her2k: return outer(call_.a, call_.b) + outer(call_.b, call_.a);
      default: return call_.side == Side::left ? square(i, l) * other(l, j) : other(i, l) * square(l, j);
    }
  }

  const Call& call_;
};

template <class T>
bool samples_are_right(const Call& call) {
  constexpr Index kSamples = 1000;
  const auto pick = [](Index sample, Index count) {
    return std::min(count - 1, static_cast<Index>(std::abs(uniform(kSeedProbe, sample)) * static_cast<double>(count)));
  };
  const Definition<T> definition(call);
  for (Index sample = 0; sample < kSamples; ++sample) {
    if (!definition.holds_at(pick(2 * sample, call.c.rows), pick(2 * sample + 1, call.c.cols))) return false;
  }
  return definition.holds_at(0, 0) && definition.holds_at(call.c.rows - 1, call.c.cols - 1);
}

}  // namespace

Accuracy check_output(const Problem& problem, Index product, double input_rounding) {
  if (const SolverProblem* solver = problem.solver())
    return {solver->call().info() == 0 && residual(solver->original(), solver->call()) < kMostResidual};
  const Call call = problem.product(product);
  return with_type(call.precision, [&]<class T>(T) -> Accuracy {
    if (level(call.routine) == 1) return {level1_is_right<Real<T>>(call)};
    return call.routine == Routine::gemm ? check_product<T>(call, input_rounding)
                                         : Accuracy{samples_are_right<T>(call)};
  });
}

}  // namespace gpublas::problems
