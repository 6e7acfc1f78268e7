// trsyl.
#include "lapack/expect.h"

namespace lapack {
namespace {

template <class T>
Problem<T> equation(int m, int n, const std::string& options = "", int sign = 1) {
  gpublas::problems::Case chosen = gpublas::problems::parse_case(support::kLetter<T> + ("trsyl:" + std::to_string(m)) +
                                                                 "x" + std::to_string(n) + "x1:pad=1" + options);
  gpublas::problems::set_value(chosen.solver, "isgn", sign);
  return Problem<T>(chosen);
}

// The larger shapes are halved, in rows and in columns.
template <class T>
void every_equation() {
  const int halved = on_real_gpu() ? 700 : 43;
  int turn = 0;
  for (const char* options :
       {"", ":trana=c", ":tranb=c", support::kComplex<T> ? ":trana=c:tranb=c" : ":trana=t:tranb=t"}) {
    for (const auto& [m, n] : {std::pair(1, 2), {2, 2}, {7, 1}, {halved, 11}, {6, halved}, {halved, halved - 1}}) {
      Problem<T> problem = equation<T>(m, n, options, turn++ / 5 % 2 == 0 ? 1 : -1);
      expect_right_in_place(problem);
      assert_true(column_of(problem, "scale") == Vector{1});
    }
  }
}

// D A inverse(D), inverse(E) B E and D C E give D X E. Its small elements must be right too.
template <class T>
void graded_equations() {
  const Problem<T> plain = equation<T>(modest(), 17);
  Problem<T> graded = equation<T>(modest(), 17);
  // The rows of a block stay alike.
  const auto d = [](Index i) { return std::ldexp(support::Real<T>(1), static_cast<int>(i / 5 * 30 / (modest() / 5))); };
  const auto e = [](Index j) { return std::ldexp(support::Real<T>(1), -static_cast<int>(j / 5 * 9)); };
  graded.edit("a", [&](Index i, Index j, T x) { return x * (d(i) / d(j)); });
  graded.edit("b", [&](Index i, Index j, T x) { return x * (e(j) / e(i)); });
  graded.edit("c", [&](Index i, Index j, T x) { return x * (d(i) * e(j)); });
  assert_true(graded.run() == 0 && graded.ran_on_gpu() == suite::on_gpu());
  graded.edit("c", [&](Index i, Index j, T x) { return x / (d(i) * e(j)); });
  SolverCall scaled_back = plain.call();
  for (const char* name : {"c", "scale"}) scaled_back.relocate(plain.operand(name), graded.operand(name).matrix);
  assert_true(gpublas::problems::residual(plain.original(), scaled_back) < gpublas::problems::kMostResidual);
}

// Lyapunov's equation for lightly damped oscillators: the systems of the blocks have next to nothing on their diagonal.
void blocks_that_need_pivoting() {
  Problem<double> problem = equation<double>(20, 20, ":tranb=t");
  for (const char* name : {"a", "b"}) {
    problem.edit(name, [](Index i, Index j, double /*x*/) {
      const Index pair = i / 2;
      if (pair != j / 2) return i < j ? 1e-3 / static_cast<double>(1 + i + j) : 0;
      return i == j ? -1e-9 : static_cast<double>((j - i) * (pair + 1));
    });
  }
  expect_right_in_place(problem);
}

template <class T>
void common_eigenvalues_are_the_hosts_to_perturb() {
  // A real value, a pair, and one that is within rounding of the other's.
  for (const auto& [first, last, roundings] : {std::tuple(2, 2, 0), {5, 6, 0}, {3, 3, 1}}) {
    Problem<T> problem = equation<T>(9, 9, "", -1);
    const Matrix a = problem.operand("a").matrix;
    const auto factor = 1 + static_cast<support::Real<T>>(roundings) * std::numeric_limits<support::Real<T>>::epsilon();
    for (Index j = first; j <= last; ++j) {
      for (Index i = first; i <= last; ++i) problem.set("b", i, j, a.at<T>(i, j) * factor);
    }
    expect_verdict_of_openblas(problem);
    assert_int_equal(problem.call().info(), 1);
  }
}

template <class T>
void a_solution_that_would_overflow_is_scaled_by_the_host() {
  using Limits = std::numeric_limits<support::Real<T>>;
  Problem<T> problem = equation<T>(9, 8);
  for (const char* name : {"a", "b"}) problem.edit(name, [](Index, Index, T x) { return x / T(4096); });
  problem.edit("c", [](Index, Index, T x) { return x * (Limits::max() / 64); });
  expect_verdict_of_openblas(problem);
  assert_true(column_of(problem, "scale").front().real() < 1);
}

template <class T>
void improper_input_is_the_hosts() {
  for (const char* name : {"a", "b", "c"}) {
    Problem<T> problem = equation<T>(9, 8);
    problem.set(name, 2, 4, support::not_a_number<T>());
    expect_verdict_of_openblas(problem);
  }
  if (support::kComplex<T>) return;
  Problem<T> overlapping = equation<T>(9, 8);
  overlapping.set("a", 2, 1, 1);
  expect_verdict_of_openblas(overlapping);
}

}  // namespace

int test_sylvester() {
  const CMUnitTest sylvester[] = {
      TEST_EACH_PRECISION(every_equation),
      TEST_EACH_PRECISION(graded_equations),
      TEST(blocks_that_need_pivoting),
      TEST_EACH_PRECISION(common_eigenvalues_are_the_hosts_to_perturb),
      TEST_EACH_PRECISION(a_solution_that_would_overflow_is_scaled_by_the_host),
      TEST_EACH_PRECISION(improper_input_is_the_hosts),
  };
  return cmocka_run_group_tests(sylvester, nullptr, nullptr);
}

}  // namespace lapack
