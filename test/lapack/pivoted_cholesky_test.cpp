// pstrf, whose pivots, rank and info must be the host's wherever it runs.
#include "lapack/expect.h"

namespace lapack {
namespace {

// Returns whether it ran on the GPU.
template <class T>
bool expect_pivots_of_host(Problem<T>& problem, Naming naming = Naming::plain) {
  const Vector pivots = from_openblas(problem, "piv"), rank = from_openblas(problem, "rank");
  const int verdict = problem.call().info();
  assert_int_equal(problem.run(naming), verdict);
  assert_true(column_of(problem, "rank") == rank && column_of(problem, "piv") == pivots && problem.keeps_the_rest());
  return problem.ran_on_gpu();
}

// A = X X^H, for a random X whose row i is scaled by scale(i).
template <class T>
void make_gram_matrix(const Problem<T>& problem, Index rank, auto scale) {
  const Index n = problem.operand("a").matrix.rows;
  support::Random random(static_cast<unsigned>(n + rank));
  const std::vector<T> values = random.values<T>(n * rank);
  const Vector x(values.begin(), values.end());
  problem.edit("a", [&](Index i, Index j, T /*old*/) {
    std::complex<double> sum;
    for (Index k = 0; k < rank; ++k) sum += x[i * rank + k] * std::conj(x[j * rank + k]);
    sum *= scale(i) * scale(j);
    return support::number<T>(sum.real(), sum.imag());
  });
}

template <class T>
void the_rank_is_found() {
  constexpr bool kIsDouble = sizeof(support::Real<T>) == sizeof(double);
  const int order = on_real_gpu() ? 200 : 70;
  for (const char* options : {":pad=1", ":upper"}) {
    for (const int rank : {1, 8, order / 3, order - 1}) {
      Problem<T> problem(at_order("pstrf", order, options));
      make_gram_matrix(problem, rank, [](Index /*i*/) { return 1.0; });
      // The errors of so many rows come near the default tolerance.
      if (kIsDouble && rank == order - 1) problem.set_real("tol", 1e-9);
      const bool ran_on_gpu = expect_pivots_of_host(problem, rank == 8 ? Naming::ilp64 : Naming::plain);
      assert_true(problem.integer("rank") == rank && problem.residual() < gpublas::problems::kMostResidual);
      // Among hundreds of pivots in single precision, some two are too close.
      if (kIsDouble || rank <= 8) assert_int_equal(ran_on_gpu, suite::on_gpu());
    }
  }
}

// With no tolerance, each pivot counts beside its own row.
template <class T>
void graded_rows_keep_their_pivots() {
  Problem<T> problem("pstrf:30");
  make_gram_matrix(problem, 60, [](Index i) { return std::ldexp(1.0, static_cast<int>(i * 7 % 30) - 15); });
  problem.set_real("tol", 0);
  run_openblas(problem.call());
  const Array factor(problem.call(), "a");
  const double least = factor(29, 29).real();
  problem.restore();
  assert_int_equal(expect_pivots_of_host(problem), suite::on_gpu());
  assert_true(std::abs(factor(29, 29).real() / least - 1) < 100 * std::numeric_limits<support::Real<T>>::epsilon());
}

// With the values 1, 1/2, 1/4 and so on. The first is taken in any case, and one at the tolerance is the host's.
void the_tolerance_decides_the_rank() {
  for (const auto& [tolerance, rank] : {std::pair(-1.0, 9), {0.1, 4}, {5.0, 1}, {0.125, 3}, {NAN, 9}}) {
    Problem<double> problem("pstrf:9");
    problem.edit("a",
                 [](Index i, Index j, double) { return i == j ? std::ldexp(1, -static_cast<int>(i * 4 % 9)) : 0; });
    problem.set_real("tol", tolerance);
    assert_int_equal(expect_pivots_of_host(problem), suite::on_gpu() && tolerance != 0.125 && !std::isnan(tolerance));
    assert_int_equal(problem.integer("rank"), rank);
  }
}

// The remaining diagonal elements differ only in their last six digits.
void a_unit_diagonal_leaves_no_doubt() {
  Problem<double> problem("pstrf:20");
  problem.edit("a", [](Index i, Index j, double x) { return i == j ? 1 : x / 100; });
  assert_int_equal(expect_pivots_of_host(problem), suite::on_gpu());
}

template <class T>
void ties_are_the_hosts_to_break() {
  Problem<T> chain("pstrf:20"), twins("pstrf:20");
  chain.edit("a", [](Index i, Index j, T) { return T(i == j ? 2.0F : i == j + 1 ? -1.0F : 0.0F); });
  twins.edit("a", [](Index i, Index j, T) { return T(static_cast<support::Real<T>>(std::min(i, j) | 1)); });
  for (Problem<T>* problem : {&chain, &twins}) assert_false(expect_pivots_of_host(*problem));
}

// In a graph's Laplacian the last two pivots are equal. They have the rounding errors of the heaviest edges, however
// light their own are.
template <class T>
void ties_among_light_rows_are_the_hosts_too() {
  constexpr Index kOrder = 12;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const std::vector<double> random = support::Random(seed).values<double>(kOrder * kOrder);
    const auto weight = [&](Index i, Index j) {
      return i == j ? 0 : std::ldexp(2 + random[i * j], -static_cast<int>(std::max(i, j)));
    };
    Problem<T> problem(at_order("pstrf", kOrder, ""));
    problem.edit("a", [&](Index i, Index j, T) {
      double element = -weight(i, j);
      for (Index k = 0; i == j && k < kOrder; ++k) element += weight(i, k);
      return support::number<T>(element, 0);
    });
    assert_false(expect_pivots_of_host(problem));
  }
}

template <class T>
void zeros_and_negative_elements_end_it() {
  for (const float value : {0.0F, -1.0F}) {
    Problem<T> some("pstrf:20:upper"), all("pstrf:20");
    some.edit("a", [=](Index i, Index j, T x) { return i % 4 != 1 && j % 4 != 1 ? x : T(i == j ? value : 0); });
    assert_int_equal(expect_pivots_of_host(some), suite::on_gpu());
    assert_int_equal(some.integer("rank"), 15);
    all.edit("a", [=](Index i, Index j, T) { return T(i == j ? value : 0); });
    assert_false(expect_pivots_of_host(all));
  }
}

}  // namespace

int test_pivoted_cholesky() {
  const CMUnitTest pivoted_cholesky[] = {
      TEST_EACH_PRECISION(the_rank_is_found),
      TEST_EACH_PRECISION(graded_rows_keep_their_pivots),
      TEST(the_tolerance_decides_the_rank),
      TEST(a_unit_diagonal_leaves_no_doubt),
      TEST_EACH_PRECISION(ties_are_the_hosts_to_break),
      TEST_EACH_PRECISION(ties_among_light_rows_are_the_hosts_too),
      TEST_EACH_PRECISION(zeros_and_negative_elements_end_it),
  };
  return cmocka_run_group_tests(pivoted_cholesky, nullptr, nullptr);
}

}  // namespace lapack
