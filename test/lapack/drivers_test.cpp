// The contracts of the routines that are composed from the factorisations: inverses, least squares, the SVD and
// eigenproblems. Netlib's own tests of them are in test/netlib.
#include <f77lapack.h>

#include <limits>
#include <sstream>

#include "lapack/expect.h"

namespace lapack {
namespace {

// With N and M for a size and a larger one.
std::string sized(std::string text, int size) {
  for (std::size_t at = 0; (at = text.find_first_of("NM")) != std::string::npos;)
    text.replace(at, 1, std::to_string(text[at] == 'N' ? size : 2 * size + 1));
  return text;
}

// Beside each routine with its usual options.
constexpr const char* kEachJob = R"(
  potri:N:upper trtri:N:upper:diag=u trtrs:NxNx3 trtrs:NxNxM:upper:t trtrs:NxNx1:c:diag=u gecon:N:norm=i
  pocon:N:upper ormqr:Mx3xN ormqr:NxMxN:right gels:MxNx2 gels:NxMx1 gelsd:MxNx2 gelsd:NxMx2 gelsd:NxNx1 gelss:MxNx1
  gelss:NxMx3 gesdd:N:jobz=o gesdd:MxNx1:jobz=a gesdd:NxMx1:jobz=a gesdd:NxMx1 gesdd:MxNx1:jobz=o gesdd:NxMx1:jobz=o
  gesdd:MxNx1:values gesvd:MxNx1:jobu=o:jobvt=a gesvd:MxNx1:jobvt=o gesvd:NxMx1:jobu=o:jobvt=n
  gesvd:NxMx1:jobu=n:jobvt=a gesvd:N:values syev:N:values:upper syevr:N:range=v:upper syevr:N:range=i:il=1:iu=1
  syevr:N:values syevx:N:upper syevx:N:range=i:il=1:iu=N sygvd:N:itype=2:upper sygvd:N:values sygv:N:itype=3
  sygvx:N:range=v:upper sygvx:N:itype=3:range=i:il=N:iu=N geev:N:jobvl=v geev:N:values geevx:N:jobvl=v:balanc=s
  geevx:N:values:balanc=n gees:N:values sytrf:M:upper sysv:MxMx3 sysv:NxNx1:upper sytrs:NxNxM sytrs:NxNx1:upper
  sytri:N:upper sycon:N:upper trcon:N:upper:diag=u:norm=i lange:MxNx1 lange:NxMx1:norm=i lange:NxMx1:norm=f
  lange:N:norm=m lansy:N:upper:norm=e lantr:MxNx1:norm=o lantr:NxMx1:upper:diag=u:norm=i geqp3:MxNx1 geqp3:NxMx1
  gelsy:MxNx2 gelsy:NxMx1 geqrt:MxNx1 geqrt:NxMx1 pstrf:M:upper pptrf:M:upper pptrs:NxNx2:upper ppsv:MxMx1:upper
  pptri:M:upper sygst:M:upper sygst:N:itype=2 sygst:N:itype=3:upper spev:M:upper spev:N:values spevd:M:upper
  spevd:N:values:upper spevx:N:range=v:upper spevx:M:range=i:il=1:iu=N spgv:N:itype=2:upper spgvd:M:itype=3
  spgvd:N:values spgvx:N:range=i:il=N:iu=N:upper spgvx:N:range=v:itype=2)";
constexpr const char* kRealJobs = " ormqr:MxNx2:t ormqr:2xMxN:right:t gels:MxNx1:t gels:NxMx3:t";
constexpr const char* kComplexJobs = R"(
  ormqr:MxNx2:c ormqr:2xMxN:right:c gels:MxNx1:c gels:NxMx3:c hetrf:M hesv:NxNx2:upper hetri:N:upper lanhe:N:norm=f)";

template <class T>
void every_routine() {
  gpublas::for_each_routine([](Routine routine, gpublas::Precision precision) {
    // Netlib's tests cover gemqrt, and test/linpack covers R's routines.
    const bool has_problem = is_lapack(routine) && routine != Routine::gemqrt && !is_linpack(routine);
    if (precision != gpublas::kPrecisionOf<T> || !has_problem) return;
    for (const Naming naming : gpublas::kNamings) {
      // Packed storage has another shape at even orders.
      const int order = naming == Naming::plain ? 1 : modest() + (is_ilp64(naming) ? 1 : 0);
      Problem<T> problem(gpublas::problems::parse_case(at_order(routine_name(routine, precision), order, ":pad=1")));
      expect_right_in_place(problem, naming);
    }
  });
}

template <class T>
void every_job() {
  std::size_t turn = 0;
  std::istringstream jobs(std::string(kEachJob) + (support::kComplex<T> ? kComplexJobs : kRealJobs));
  for (std::string text; jobs >> text;) {
    for (const int size : {1, modest()}) {
      Problem<T> problem(sized(text, size) + (size == 1 ? "" : ":pad=2"));
      expect_right_in_place(problem, gpublas::kNamings[turn++ / 2 % gpublas::kNamings.size()]);
    }
  }
}

template <class T>
void large_problems() {
  if (!on_real_gpu()) skip();
  for (const char* text : {"gesdd:2100", "gesdd:30000x300x1", "gelsd:6000x1500x2", "sygvd:2100", "getri:4200",
                           "potri:4200", "sysv:4200x4200x2", "geqp3:3000x2100x1", "ppsv:4200x4200x2",
                           "spgvd:2101:upper", "sygst:2100", "pstrf:1100", "trsyl:1500x1100x1"}) {
    Problem<T> problem(text);
    expect_right_in_place(problem);
  }
}

template <class T>
void expect_as_from_openblas(Problem<T>& problem, const char* array, double roundings, Index rows = 0,
                             bool may_be_rejected = false) {
  Vector expected = from_openblas(problem, array);
  assert_int_equal(problem.run(), 0);
  if (problem.ran_on_gpu() != suite::on_gpu() && !(may_be_rejected && problem.rejections() > 0))
    fail_msg("%s ran in the wrong place, after %d rejections", problem.name(), problem.rejections());
  Vector ours = column_of(problem, array);
  if (rows > 0) {
    ours.resize(rows);
    expected.resize(rows);
  }
  const double error = gpublas::problems::length_of(gpublas::problems::difference(ours, expected)) /
                       gpublas::problems::length_of(expected);
  if (!(error <= roundings * std::numeric_limits<support::Real<T>>::epsilon()))
    fail_msg("%s: %s is off by %g", problem.name(), array, error);
}

// The values past the rank must be under the 4.5 rounding errors at which np.linalg.pinv cuts, or near the host's.
template <class T>
void matrices_that_lack_rank() {
  for (const char* text :
       {"gesdd:M:rank=N", "gesdd:M:rank=1", "gesvd:MxNx1:rank=3:jobu=a", "gesdd:NxMx1:rank=5:values"}) {
    const gpublas::problems::Case chosen = gpublas::problems::parse_case(support::kLetter<T> + sized(text, modest()));
    Problem<T> problem(chosen);
    const double hosts = from_openblas(problem, "s")[chosen.rank].real();
    expect_right(problem, problem.run());
    assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());
    const Array s(problem.call(), "s");
    const double rounding = std::numeric_limits<support::Real<T>>::epsilon() * s(0).real();
    if (!(s(chosen.rank).real() < std::max(4.5 * rounding, 10 * hosts)))
      fail_msg("%s: %g rounding errors, and the host %g", problem.name(), s(chosen.rank).real() / rounding,
               hosts / rounding);
  }
}

template <class T>
void least_squares_keep_to_the_rank() {
  for (const char* text : {"gelsd:MxNx1:rank=6", "gelsd:NxMx1:rank=6", "gelss:MxNx1:rank=6", "gelss:NxMx2:rank=6",
                           "gelsy:MxNx2:rank=6", "gelsy:NxMx1:rank=6"}) {
    Problem<T> problem(sized(text, modest()));
    // gelss also returns the long singular vectors, whose repeated rows can make a real GPU's errors add up.
    const bool may_be_rejected = on_real_gpu() && std::string_view(text).starts_with("gelss:NxM");
    expect_as_from_openblas(problem, "b", 300, problem.operand("a").matrix.cols, may_be_rejected);
    assert_int_equal(problem.integer("rank"), 6);
  }
}

// With the values 1, 1/2, 1/4 and so on.
void rcond_decides_the_rank() {
  for (const char* text : {"gelsd:20x9x1", "gelss:20x9x1"}) {
    for (const double rcond : {-1.0, 0.01, 0.3, 0.125}) {
      Problem<double> problem(text);
      problem.edit("a", [](Index i, Index j, double) { return i == j ? std::ldexp(1, -static_cast<int>(i)) : 0; });
      problem.set_real("rcond", rcond);
      const double rank = from_openblas(problem, "rank").front().real();
      assert_true(problem.run() == 0 && problem.integer("rank") == rank);
      // A value at the threshold is the host's to judge.
      assert_int_equal(problem.ran_on_gpu(), suite::on_gpu() && rcond != 0.125);
    }
  }
}

template <class T>
void values_and_estimates_are_those_of_openblas() {
  for (const char* text : {"gecon:N", "gecon:N:norm=i", "pocon:N", "pocon:N:upper", "sycon:N", "sycon:N:upper",
                           "trcon:N", "trcon:N:norm=i:diag=u"}) {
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
  assert_true(problem.run() == 0 && problem.integer("m") == count && count > 0);
}

template <class T>
void pivots_are_those_of_openblas() {
  for (const char* text : {"sytrf:40", "sytrf:40:upper", support::kComplex<T> ? "hetrf:40" : "sysv:40"}) {
    Problem<T> problem(text);
    expect_as_from_openblas(problem, "ipiv", 0);
  }
  // Columns that shrink over 15 digits take several rounds.
  Problem<T> problem("geqp3:40x25x1");
  problem.edit("a", [](Index /*i*/, Index j, T x) {
    return x * std::ldexp(support::Real<T>(1), static_cast<int>(25 - 2 * (j * 7 % 25)));
  });
  expect_as_from_openblas(problem, "jpvt", 0);
  for (const SolverCall* call : {&problem.call(), &problem.original()}) {
    for (const int fixed : {4, 17}) operand_named(*call, "jpvt").matrix.template at<int>(fixed, 0) = 1;
  }
  problem.restore();
  expect_as_from_openblas(problem, "jpvt", 0);
  expect_right(problem, 0);
}

// Whatever the storage, rows that differ in scale keep their small values.
template <class T>
void graded_packed_matrices() {
  for (const char* text : {"spev:24", "spevx:24:upper", "spgvd:24:upper"}) {
    Problem<T> problem(text);
    problem.edit_triangle("a", [](Index i, Index j, T x) {
      const auto exponent = -static_cast<int>(i + j);
      return (i == j ? T(1) : x / T(48)) * std::ldexp(support::Real<T>(1), exponent);
    });
    assert_true(problem.run() == 0 && (problem.ran_on_gpu() || !suite::on_gpu()));
    // The values of D (I + E) D are those of D D, within the norm of E. The host need not find them.
    const Vector values = column_of(problem, "w");
    for (int i = 0; suite::on_gpu() && i < 24; ++i)
      assert_true(std::abs(std::ldexp(values[23 - i].real(), 2 * i) - 1) < 0.25);
  }
}

// B = D L L^H D and A = D C D give the same as with no D, whose small elements a norm would not see.
template <class T>
void a_reduction_keeps_the_grading() {
  for (const char* text : {"sygst:N", "sygst:N:upper"}) {
    const Problem<T> plain(sized(text, modest()));
    Problem<T> graded(sized(text, modest()));
    const bool is_upper = letter_named(plain.call(), "uplo") == 'U';
    const auto scale = [](Index i) { return std::ldexp(support::Real<T>(1), static_cast<int>(i * 7 % 19) - 9); };
    graded.edit("a", [&](Index i, Index j, T x) { return x * scale(i) * scale(j); });
    graded.edit("b", [&](Index i, Index j, T x) { return x * scale(is_upper ? j : i); });
    assert_true(graded.run() == 0 && graded.ran_on_gpu() == suite::on_gpu());
    assert_true(gpublas::problems::residual(plain.original(), graded.call()) < gpublas::problems::kMostResidual);
  }
}

// The reduction has another order of rows, but the vectors and the factor of B are in the caller's.
template <class T>
void graded_pencils_keep_their_order() {
  for (const char* text : {"sygvd:24", "sygv:24:itype=2:upper", "sygvx:24:itype=3:range=i:il=20:iu=24"}) {
    Problem<T> problem(text);
    problem.edit("a", [](Index i, Index j, T x) {
      return x * std::ldexp(support::Real<T>(1), -static_cast<int>(i * 5 % 7 + j * 5 % 7));
    });
    expect_right_in_place(problem);
    problem.restore();
    // Below an upper triangle lie NaNs.
    expect_as_from_openblas(problem, "b", 30, std::string_view(text).ends_with("upper") ? 1 : 24);
  }
}

// D A inverse(D) has the values of A, which only balancing can find.
template <class T>
void graded_matrices_are_balanced() {
  for (const char* text : {"geev:24", "geevx:24:values"}) {
    Problem<T> problem(text);
    const Vector expected = from_openblas(problem, "w");
    problem.edit("a",
                 [](Index i, Index j, T x) { return x * std::ldexp(support::Real<T>(1), static_cast<int>(i - j)); });
    assert_true(problem.run() == 0 && problem.ran_on_gpu() == suite::on_gpu());
    const Vector found = column_of(problem, "w");
    for (const auto value : expected) {
      const auto error = [&](auto own) { return std::abs(own - value); };
      assert_true(error(std::ranges::min(found, {}, error)) < 300 * std::numeric_limits<support::Real<T>>::epsilon());
    }
  }
}

// The inverse of the right vectors alone would leave the stationary distribution far less accurate than the host's.
void left_vectors_of_a_markov_matrix() {
  const int n = on_real_gpu() ? 600 : 60;
  Problem<double> problem(at_order("geev", n, ":jobvl=v"));
  std::vector<double> sums(n);
  problem.edit("a", [&](Index i, Index /*j*/, double x) {
    sums[i] += std::abs(x);
    return std::abs(x);
  });
  problem.edit("a", [&](Index i, Index /*j*/, double x) { return x / sums[i]; });
  const auto residual = [&] {
    const Vector values = column_of(problem, "w");
    const Index one = std::ranges::max_element(values, {}, [](auto value) { return value.real(); }) - values.begin();
    const Array a(problem.original(), "a"), left(problem.call(), "vl");
    Vector errors(n);
    for (Index j = 0; j < n; ++j) {
      errors[j] = -values[one] * left(j, one);
      for (Index i = 0; i < n; ++i) errors[j] += left(i, one) * a(i, j);
    }
    return gpublas::problems::length_of(errors);
  };
  run_openblas(problem.call());
  const double hosts = residual();
  problem.restore();
  expect_right_in_place(problem);
  assert_true(residual() < 10 * std::max(hosts, std::numeric_limits<double>::epsilon()));
}

// With vectors, A becomes the Schur form of the balanced matrix.
void geevx_describes_its_balancing() {
  Problem<double> problem("geevx:20");
  problem.edit("a", [](Index i, Index j, double x) { return std::ldexp(x, static_cast<int>(i - j)); });
  expect_right_in_place(problem);
  const Array a(problem.original(), "a"), t(problem.call(), "a"), scale(problem.call(), "scale");
  double norm = 0, squares = 0, squares_of_t = 0;
  for (Index j = 0; j < 20; ++j) {
    double sum = 0;
    for (Index i = 0; i < 20; ++i) {
      const double balanced = (a(i, j) * scale(j) / scale(i)).real();
      sum += std::abs(balanced);
      squares += balanced * balanced;
      squares_of_t += std::norm(t(i, j));
      assert_true(i <= j + 1 || t(i, j) == 0.0);
    }
    norm = std::max(norm, sum);
  }
  assert_true(problem.integer("ilo") == 1 && problem.integer("ihi") == 20 && norm < 200);
  assert_true(std::abs(column_of(problem, "abnrm").front().real() / norm - 1) < 1e-14);
  assert_true(std::abs(squares_of_t / squares - 1) < 1e-13);
}

void options_that_only_the_host_has() {
  Problem<double> numbers("geevx:9:jobvl=v:sense=e");
  SolverCall call = numbers.call();
  expect_right(numbers, numbers.run(call));
  assert_true(column_of(numbers, "rconde").front().real() > 0);

  Problem<double> sorted("gees:9:sort=s");
  call = sorted.call();
  const auto is_positive = +[](const double* real, const double* /*imaginary*/) { return *real > 0 ? 1 : 0; };
  call.arguments[call.position_of("select")].address = reinterpret_cast<void*>(is_positive);
  expect_right(sorted, sorted.run(call));
  const Vector values = column_of(sorted, "w");
  const auto first_other = std::ranges::find_if(values, [](auto value) { return value.real() <= 0; });
  assert_true(sorted.integer("sdim") == first_other - values.begin() && first_other != values.begin());
}

// A norm has no bad arguments: LAPACK takes any other letter for the lower triangle.
void norms_are_returned() {
  const int n = 2;
  const std::array<float, 4> a{-0.0F, -4, 2, 3};
  std::array<float, 2> work{};
  assert_true(slange_("1", &n, &n, a.data(), &n, work.data()) == 5 &&
              slange_("i", &n, &n, a.data(), &n, work.data()) == 7);
  assert_true(slange_("m", &n, &n, a.data(), &n, work.data()) == 4 &&
              slansy_("M", "?", &n, a.data(), &n, work.data()) == 4);
}

// LAPACK's latdf takes it from there.
void gecon_leaves_its_last_column_in_the_workspace() {
  Problem<double> problem("gecon:8:norm=i");
  const Vector expected = from_openblas(problem, "work");
  assert_int_equal(problem.run(), 0);
  const Vector found = column_of(problem, "work");
  for (int i = 8; i < 16; ++i) assert_true(std::abs(found[i] - expected[i]) < 1e-14);
}

void a_value_at_a_bound_is_the_hosts_to_place() {
  Problem<double> problem("syevr:9:range=v");
  problem.edit("a", [](Index i, Index j, double) { return i == j ? static_cast<double>(i - 4) : 0; });
  assert_true(problem.run() == 0 && problem.integer("m") == 2 && !problem.ran_on_gpu());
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
void failures_are_the_hosts() {
  for (const char* text : {"getri:N", "potri:N", "trtri:N", "trtrs:N", "sytri:N", "gels:MxNx1"}) {
    Problem<T> problem(sized(text, 19));
    problem.edit("a", [](Index /*i*/, Index j, T x) { return j == 2 ? T(0) : x; });
    expect_verdict_of_openblas(problem);
    assert_int_equal(problem.call().info(), 3);
  }
  Problem<T> not_a_number("sytrf:9");
  not_a_number.set("a", 0, 0, support::not_a_number<T>());
  expect_verdict_of_openblas(not_a_number);
  Problem<T> indefinite(sized("sygvd:N", modest()));
  indefinite.set("b", 2, 2, -1);
  expect_verdict_of_openblas(indefinite);
  assert_int_equal(indefinite.call().info(), modest() + 3);
  for (const auto& [text, array, info] :
       {std::tuple("pptrf:19", "a", 3), {"ppsv:19:upper", "a", 3}, {"pptri:19", "a", 3}, {"spgv:19:upper", "b", 22}}) {
    Problem<T> packed(text);
    packed.edit_triangle(array, [](Index i, Index j, T x) { return i == 2 || j == 2 ? T(0) : x; });
    expect_verdict_of_openblas(packed);
    assert_int_equal(packed.call().info(), info);
  }
  // Not syevr: on a NaN, some builds of OpenBLAS never return from it.
  for (const char* text : {"getri:9", "potri:9",      "trtri:9", "trtrs:9", "pocon:9", "ormqr:9", "gels:9",
                           "gesdd:9", "gesdd:20x9x1", "syev:9",  "sygvd:9", "sytrs:9", "sytri:9", "lange:9",
                           "geqp3:9", "sygst:9",      "pstrf:9", "pptrf:9", "pptri:9", "spev:9",  "spgvd:9"}) {
    Problem<T> problem(text);
    problem.set("a", 5, 1, support::not_a_number<T>());
    expect_verdict_of_openblas(problem);
  }
}

// Its values are those that rounding makes, and its vectors are not independent.
void a_defective_matrix_is_left_to_the_host() {
  for (const char* text : {"geev:12:values", "geevx:12"}) {
    Problem<double> problem(text);
    // A Jordan block, reflected in the vector of ones.
    const auto reflector = [](Index i, Index j) { return (i == j ? 1 : 0) - 2.0 / 12; };
    problem.edit("a", [&](Index i, Index j, double) {
      double sum = 0;
      for (Index k = 0; k + 1 < 12; ++k) sum += reflector(i, k) * reflector(k + 1, j);
      return sum;
    });
    expect_right(problem, problem.run());
    assert_int_equal(problem.rejections() > 0, suite::on_gpu());
  }
}

void singular_values_of_a_diagonal_are_exact() {
  for (const char* text : {"gesdd:7", "gesvd:9x7x1:values"}) {
    Problem<double> problem(text);
    problem.edit("a", [](Index i, Index j, double) { return i == 3 * j % 7 ? static_cast<double>(j - 7) : 0; });
    assert_true(problem.run() == 0 && column_of(problem, "s") == (Vector{7, 6, 5, 4, 3, 2, 1}));
  }
}

void inputs_that_lapack_destroys_do_not_survive() {
  for (const char* text : {"gesdd:9", "gelsd:12x9x1", "geev:9", "syevr:9:upper"}) {
    Problem<double> problem(text);
    expect_right_in_place(problem);
    assert_true(!problem.is_unchanged("a"));
  }
}

void isolated_eigenvalues_are_exact() {
  for (const char* text : {"geev:12", "geevx:12", "gees:12"}) {
    Problem<double> problem(text);
    problem.edit("a", [](Index i, Index j, double x) { return i != 5 ? x : j == 5 ? 0.1 : 0; });
    expect_right(problem, problem.run());
    assert_int_equal(std::ranges::count(column_of(problem, "w"), 0.1), 1);
  }
}

// The shortest workspace that gets to the GPU is the shortest that the host accepts.
template <class T>
void least_workspaces_are_netlibs() {
  std::vector<std::string> jobs{
      "getri:9",       "ormqr:9x4x3", "ormqr:4x9x3:right", "syev:9",         "syevx:9", "syevr:9",        "sygvd:9",
      "sygv:9",        "sygvx:9",     "spevd:9",           "spevd:9:values", "spgvd:9", "spgvd:9:values", "geev:9",
      "geev:9:values", "geevx:9",     "geevx:9:values",    "gees:9",         "sytrf:9", "geqp3:9x5x1"};
  for (const char* shape :
       {":5x5x2", ":7x5x1", ":8x5x9", ":9x5x1", ":90x3x1", ":5x7x1", ":5x8x1", ":5x9x30", ":3x90x1"}) {
    for (const char* routine : {"gels", "gelsd", "gelss"}) jobs.push_back(routine + std::string(shape));
    for (const char* job : {":jobz=a", ":jobz=s", ":jobz=o", ":jobz=n"})
      jobs.push_back(std::string("gesdd") + shape + job);
    for (const char* job : {":jobu=n", ":jobvt=n"}) jobs.push_back(std::string("gesvd") + shape + job);
  }
  for (const std::string& text : jobs) {
    Problem<T> problem(text);
    SolverCall call = problem.call();
    const auto least = static_cast<Index>(call.facts().scratch.begin()->least);
    gpublas::problems::set_value(call, "lwork", least - 1);
    const int refusal = info_of_openblas(problem, call);
    if (refusal >= 0 || problem.run(call) != refusal) fail_msg("%s takes less", problem.name());
    gpublas::problems::set_value(call, "lwork", least);
    if (info_of_openblas(problem, call) != 0) fail_msg("%s needs more", problem.name());
    expect_right(problem, problem.run(call));
    assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());
  }
}

}  // namespace

int test_drivers() {
  const CMUnitTest drivers[] = {
      TEST_EACH_PRECISION(every_routine),
      TEST_EACH_PRECISION(every_job),
      TEST_EACH_PRECISION(large_problems),
      TEST_EACH_PRECISION(matrices_that_lack_rank),
      TEST_EACH_PRECISION(least_squares_keep_to_the_rank),
      TEST(rcond_decides_the_rank),
      TEST_EACH_PRECISION(values_and_estimates_are_those_of_openblas),
      TEST_EACH_PRECISION(pivots_are_those_of_openblas),
      TEST_EACH_PRECISION(graded_matrices_are_balanced),
      TEST_EACH_PRECISION(graded_pencils_keep_their_order),
      TEST_EACH_PRECISION(graded_packed_matrices),
      TEST_EACH_PRECISION(a_reduction_keeps_the_grading),
      TEST(left_vectors_of_a_markov_matrix),
      TEST(geevx_describes_its_balancing),
      TEST(options_that_only_the_host_has),
      TEST(norms_are_returned),
      TEST(singular_values_of_a_diagonal_are_exact),
      TEST(inputs_that_lapack_destroys_do_not_survive),
      TEST(isolated_eigenvalues_are_exact),
      TEST(gecon_leaves_its_last_column_in_the_workspace),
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
