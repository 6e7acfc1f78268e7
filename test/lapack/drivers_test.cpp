// The contracts of the routines that are composed from the factorisations: inverses, least squares, the SVD and
// eigenproblems. Netlib's own tests of them are in test/netlib.
#include <f77lapack.h>

#include <limits>

#include "cli/bench/arrays.h"
#include "lapack/expect.h"

namespace lapack {
namespace {

using gpublas::bench::Array;
using gpublas::bench::Vector;

// With N and M for a size and a larger one.
std::string sized(std::string text, int size) {
  for (std::size_t at = 0; (at = text.find_first_of("NM")) != std::string::npos;)
    text.replace(at, 1, std::to_string(text[at] == 'N' ? size : 2 * size + 1));
  return text;
}

int modest() { return on_real_gpu() ? 300 : 19; }

constexpr std::array kEachJob{"getri:N",
                              "potri:N",
                              "potri:N:upper",
                              "trtri:N",
                              "trtri:N:upper:diag=u",
                              "trtrs:NxNx3",
                              "trtrs:NxNxM:upper:t",
                              "trtrs:NxNx1:c:diag=u",
                              "gecon:N",
                              "gecon:N:norm=i",
                              "pocon:N",
                              "pocon:N:upper",
                              "ormqr:Mx3xN",
                              "ormqr:NxMxN:right",
                              "gels:MxNx2",
                              "gels:NxMx1",
                              "gelsd:MxNx2",
                              "gelsd:NxMx2",
                              "gelsd:NxNx1",
                              "gelss:MxNx1",
                              "gelss:NxMx3",
                              "gesdd:N",
                              "gesdd:N:jobz=o",
                              "gesdd:MxNx1:jobz=a",
                              "gesdd:NxMx1:jobz=a",
                              "gesdd:NxMx1",
                              "gesdd:MxNx1:jobz=o",
                              "gesdd:NxMx1:jobz=o",
                              "gesdd:MxNx1:values",
                              "gesvd:MxNx1:jobu=o:jobvt=a",
                              "gesvd:MxNx1:jobvt=o",
                              "gesvd:NxMx1:jobu=o:jobvt=n",
                              "gesvd:NxMx1:jobu=n:jobvt=a",
                              "gesvd:N:values",
                              "syev:N",
                              "syev:N:values:upper",
                              "syevr:N",
                              "syevr:N:range=v:upper",
                              "syevr:N:range=i:il=1:iu=1",
                              "syevr:N:values",
                              "syevx:N:upper",
                              "syevx:N:range=i:il=1:iu=N",
                              "sygvd:N",
                              "sygvd:N:itype=2:upper",
                              "sygvd:N:values",
                              "sygv:N:itype=3",
                              "sygvx:N:range=v:upper",
                              "sygvx:N:itype=3:range=i:il=N:iu=N",
                              "geev:N",
                              "geev:N:jobvl=v",
                              "geev:N:values"};

template <class T>
void every_job() {
  std::size_t turn = 0;
  const char* const adjoint = support::kComplex<T> ? ":c" : ":t";
  std::vector<std::string> jobs(kEachJob.begin(), kEachJob.end());
  for (const char* text : {"ormqr:MxNx2", "ormqr:2xMxN:right", "gels:MxNx1", "gels:NxMx3"})
    jobs.push_back(text + std::string(adjoint));
  for (const std::string& text : jobs) {
    for (const int size : {1, modest()}) {
      Problem<T> problem(sized(text, size) + (size == 1 ? "" : ":pad=2"));
      expect_right_in_place(problem, gpublas::kNamings[turn++ / 2 % gpublas::kNamings.size()]);
    }
  }
}

template <class T>
void large_problems() {
  if (!on_real_gpu()) skip();
  for (const char* text :
       {"gesdd:2100", "gesdd:30000x300x1", "gelsd:6000x1500x2", "sygvd:2100", "getri:4200", "potri:4200"}) {
    Problem<T> problem(text);
    expect_right_in_place(problem);
  }
}

// The output `array` of OpenBLAS's own routine. The input is put back.
template <class T>
Vector from_openblas(const Problem<T>& problem, const char* array) {
  const auto name = gpublas::host::fortran_symbol(problem.call().routine, problem.call().precision);
  gpublas::host::call_fortran(reinterpret_cast<void*>(support::openblas_function<void()>(name.data())), problem.call());
  const Operand operand = problem.operand(array);
  const bool is_count = operand.element == gpublas::Element::integer;
  Vector values = is_count ? Vector(1, operand.matrix.at<int>(0, 0)) : Array(problem.call(), array).column();
  problem.restore();
  return values;
}

template <class T>
void expect_as_from_openblas(Problem<T>& problem, const char* array, double roundings, Index rows = 0) {
  Vector expected = from_openblas(problem, array);
  assert_int_equal(problem.run(), 0);
  assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());
  Vector ours = Array(problem.call(), array).column();
  if (rows > 0) {
    ours.resize(rows);
    expected.resize(rows);
  }
  const double error =
      gpublas::bench::length_of(gpublas::bench::difference(ours, expected)) / gpublas::bench::length_of(expected);
  if (!(error <= roundings * std::numeric_limits<support::Real<T>>::epsilon()))
    fail_msg("%s: %s is off by %g", problem.name(), array, error);
}

template <class T>
int count_named(const Problem<T>& problem, const char* name) {
  return problem.operand(name).matrix.template at<int>(0, 0);
}

// The values past the rank must be no more than rounding errors: np.linalg.pinv cuts at 4.5 of them.
template <class T>
void matrices_that_lack_rank() {
  for (const char* text :
       {"gesdd:M:rank=N", "gesdd:M:rank=1", "gesvd:MxNx1:rank=3:jobu=a", "gesdd:NxMx1:rank=5:values"}) {
    const gpublas::bench::Case chosen = gpublas::bench::parse_case(support::kLetter<T> + sized(text, modest()));
    Problem<T> problem(chosen);
    expect_right(problem, problem.run());
    assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());
    const Array s(problem.call(), "s");
    if (suite::on_gpu())
      assert_true(s(chosen.rank).real() < 4.5 * std::numeric_limits<support::Real<T>>::epsilon() * s(0).real());
  }
}

template <class T>
void least_squares_keep_to_the_rank() {
  for (const char* text : {"gelsd:MxNx1:rank=6", "gelsd:NxMx1:rank=6", "gelss:MxNx1:rank=6", "gelss:NxMx2:rank=6"}) {
    Problem<T> problem(sized(text, modest()));
    expect_as_from_openblas(problem, "b", 300, problem.operand("a").matrix.cols);
    assert_int_equal(count_named(problem, "rank"), 6);
  }
}

void set_real(const Problem<double>& problem, const char* name, double value) {
  *static_cast<double*>(problem.call().arguments[problem.call().position_of(name)].address) = value;
}

// With the values 1, 1/2, 1/4 and so on.
void rcond_decides_the_rank() {
  for (const char* text : {"gelsd:20x9x1", "gelss:20x9x1"}) {
    for (const double rcond : {-1.0, 0.01, 0.3, 0.125}) {
      Problem<double> problem(text);
      problem.edit("a", [](Index i, Index j, double) { return i == j ? std::ldexp(1, -static_cast<int>(i)) : 0; });
      set_real(problem, "rcond", rcond);
      const double rank = from_openblas(problem, "rank").front().real();
      assert_true(problem.run() == 0 && count_named(problem, "rank") == rank);
      // A value at the threshold is the host's to judge.
      assert_int_equal(problem.ran_on_gpu(), suite::on_gpu() && rcond != 0.125);
    }
  }
}

template <class T>
void values_and_estimates_are_those_of_openblas() {
  for (const char* text : {"gecon:N", "gecon:N:norm=i", "pocon:N", "pocon:N:upper"}) {
    Problem<T> problem(sized(text, modest()));
    problem.edit("a", [](Index i, Index j, T x) { return i == j ? x : x * T(40); });
    expect_as_from_openblas(problem, "rcond", 300);
  }
  for (const char* text : {"sygvd:N:values", "sygv:N:values:itype=2", "syevr:N:values:range=i:il=3:iu=7"}) {
    Problem<T> problem(sized(text, modest()));
    expect_as_from_openblas(problem, "w", 100, 5);
  }
  Problem<T> problem(sized("syevx:N:range=v", modest()));
  const double count = from_openblas(problem, "m").front().real();
  assert_true(problem.run() == 0 && count_named(problem, "m") == count && count > 0);
}

void a_value_at_a_bound_is_the_hosts_to_place() {
  Problem<double> problem("syevr:9:range=v");
  problem.edit("a", [](Index i, Index j, double) { return i == j ? static_cast<double>(i - 4) : 0; });
  assert_true(problem.run() == 0 && count_named(problem, "m") == 2 && !problem.ran_on_gpu());
}

void unused_bounds_may_be_null() {
  const int n = 2, length = 99;
  int m = 0, info = 9;
  const double tolerance = 0;
  std::array<double, 4> a{2, 1, 1, 2}, w{};
  std::array<double, length> work{};
  std::array<int, length> iwork{};
  dsyevx_("N", "A", "L", &n, a.data(), &n, nullptr, nullptr, nullptr, nullptr, &tolerance, &m, w.data(), nullptr, &n,
          work.data(), &length, iwork.data(), nullptr, &info);
  assert_true(info == 0 && m == 2 && std::abs(w[0] - 1) < 1e-15 && std::abs(w[1] - 3) < 2e-15);
}

template <class T>
void expect_verdict_of_openblas(Problem<T>& problem) {
  const int verdict = info_of_openblas(problem, problem.call());
  if (problem.run() != verdict || problem.ran_on_gpu() || !problem.keeps_the_rest()) fail_msg("%s", problem.name());
}

template <class T>
void failures_are_the_hosts() {
  for (const char* text : {"getri:N", "potri:N", "trtri:N", "trtrs:N", "gels:MxNx1"}) {
    Problem<T> problem(sized(text, modest()));
    problem.edit("a", [](Index /*i*/, Index j, T x) { return j == 2 ? T(0) : x; });
    expect_verdict_of_openblas(problem);
    assert_int_equal(problem.call().info(), 3);
  }
  Problem<T> indefinite(sized("sygvd:N", modest()));
  indefinite.set("b", 2, 2, -1);
  expect_verdict_of_openblas(indefinite);
  assert_int_equal(indefinite.call().info(), modest() + 3);
  for (const char* text : {"getri:9", "potri:9", "trtri:9", "trtrs:9", "pocon:9", "ormqr:9", "gels:9", "gesdd:9",
                           "gesdd:20x9x1", "syevr:9", "sygvd:9"}) {
    Problem<T> problem(text);
    problem.set("a", 5, 1, support::not_a_number<T>());
    expect_verdict_of_openblas(problem);
  }
}

// Its values are those that rounding makes, and its vectors are not independent.
void a_defective_matrix_is_left_to_the_host() {
  Problem<double> problem("geev:12:values");
  problem.edit("a", [](Index i, Index j, double) { return j == i || j == i + 1 ? 1.0 : 0; });
  expect_verdict_of_openblas(problem);
}

// The shortest workspace that gets to the GPU is the shortest that the host accepts.
template <class T>
void least_workspaces_are_netlibs() {
  std::vector<std::string> jobs{"getri:9", "ormqr:9x4x3", "ormqr:4x9x3:right", "syev:9", "syevx:9",      "syevr:9",
                                "sygvd:9", "sygv:9",      "sygvx:9",           "geev:9", "geev:9:values"};
  for (const char* shape :
       {":5x5x2", ":7x5x1", ":8x5x9", ":9x5x1", ":120x3x1", ":5x7x1", ":5x8x1", ":5x9x30", ":3x120x1"}) {
    for (const char* routine : {"gels", "gelsd", "gelss"}) jobs.push_back(routine + std::string(shape));
    for (const char* job : {":jobz=a", ":jobz=s", ":jobz=o", ":jobz=n"})
      jobs.push_back(std::string("gesdd") + shape + job);
    for (const char* job : {":jobu=n", ":jobvt=n"}) jobs.push_back(std::string("gesvd") + shape + job);
  }
  for (const std::string& text : jobs) {
    Problem<T> problem(text);
    SolverCall call = problem.call();
    const auto least = static_cast<Index>(call.facts().scratch.begin()->least);
    gpublas::bench::set_value(call, "lwork", least - 1);
    const int refusal = info_of_openblas(problem, call);
    if (refusal >= 0 || problem.run(call) != refusal) fail_msg("%s takes less", problem.name());
    gpublas::bench::set_value(call, "lwork", least);
    if (info_of_openblas(problem, call) != 0) fail_msg("%s needs more", problem.name());
    expect_right(problem, problem.run(call));
    assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());
  }
}

}  // namespace

int test_drivers() {
  const CMUnitTest drivers[] = {
      TEST_EACH_PRECISION(every_job),
      TEST_EACH_PRECISION(large_problems),
      TEST_EACH_PRECISION(matrices_that_lack_rank),
      TEST_EACH_PRECISION(least_squares_keep_to_the_rank),
      TEST(rcond_decides_the_rank),
      TEST_EACH_PRECISION(values_and_estimates_are_those_of_openblas),
      TEST(a_value_at_a_bound_is_the_hosts_to_place),
      TEST(unused_bounds_may_be_null),
      TEST_EACH_PRECISION(failures_are_the_hosts),
      TEST(a_defective_matrix_is_left_to_the_host),
      TEST(least_workspaces_are_netlibs<double>),
      TEST(least_workspaces_are_netlibs<std::complex<float>>),
  };
  return cmocka_run_group_tests(drivers, nullptr, nullptr);
}

}  // namespace lapack
