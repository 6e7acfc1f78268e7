// LAPACK's contract, on the host, the simulated device or a GPU.
#include <f77lapack.h>
#include <f77lapack_64.h>

#include <csetjmp>
#include <filesystem>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include "blas/placed.h"
#include "lapack/expect.h"

namespace {

using namespace lapack;
using std::to_string;
using support::Real;

constexpr std::array kEachRoutine{"getrf", "getrs", "gesv", "potrf", "potrs", "posv", "geqrf", "orgqr", "syevd"};

template <class T>
void any_shape_option_and_name() {
  support::Random random(7);
  const auto size = [&] { return to_string(random.between(1, random.one_of({3, 40, middling()}))); };
  for (const std::string routine : kEachRoutine) {
    for (const Naming naming : gpublas::kNamings) {
      for (int i = 0; i < 3; ++i) {
        std::string text = routine + ":" + size() + "x" + size() + "x" + size() + ":pad=" + to_string(i * i);
        if (routine == "getrs") text += std::array{":n", ":t", ":c"}[i];
        if ((routine[0] == 'p' || routine[0] == 's') && random.between(0, 1) == 1) text += ":upper";
        if (routine == "syevd" && i == 1) text += ":values";
        Problem<T> problem(text);
        expect_right_in_place(problem, naming);
      }
    }
  }
}

template <class T>
void large_and_far_from_square() {
  if (!on_real_gpu()) skip();
  for (const char* text :
       {"getrf:4096", "getrs:4096x4096x300:c", "gesv:4096", "potrf:4096", "potrf:4097:upper:pad=1", "potrs:4096x4096x1",
        "posv:4096", "geqrf:4096", "orgqr:4096", "syevd:4096", "syevd:4096:values:upper", "getrf:100000x50x1",
        "getrf:50x100000x1", "geqrf:600000x9x1", "geqrf:50x100000x1", "orgqr:100000x50x20"}) {
    Problem<T> problem(text);
    expect_right_in_place(problem);
  }
}

template <class T>
void the_diagonal_counts_as_real() {
  for (const char* routine : {"potrf", "syevd"}) {
    for (const char* options : {"", ":upper"}) {
      for (const int order : {1, 20, middling()}) {
        Problem<T> problem(at_order(routine, order, options));
        problem.edit("a", [](Index i, Index j, T x) { return i == j ? x + support::number<T>(0, 5) : x; });
        expect_right_in_place(problem);
      }
    }
  }
}

void pivots_are_those_of_openblas() {
  Problem<double> problem(at_order("getrf", middling()));
  const Matrix pivots = problem.operand("ipiv").matrix;
  expect_right_in_place(problem);
  const std::vector<int> ours(&pivots.at<int>(0, 0), &pivots.at<int>(pivots.rows, 0));
  problem.restore();
  gpublas::host::call_fortran(reinterpret_cast<void*>(OPENBLAS(dgetrf_)), problem.call());
  assert_memory_equal(ours.data(), pivots.data, pivots.bytes());
}

// Their sums are cut into runs.
template <class T>
void tall_qr_factorisations() {
  for (const char* text : {"geqrf:333x11x1:pad=1", "orgqr:333x11x9", "orgqr:256x5x5"}) {
    Problem<T> problem(text);
    expect_right_in_place(problem);
  }
}

// They overlap with their transfers.
template <class T>
void factorisations_in_stages() {
  const int least = on_real_gpu() ? 2100 : 72;
  const auto shape = [=](int more_rows, int more_cols) {
    return to_string(least + more_rows) + "x" + to_string(least + more_cols) + "x1:pad=1";
  };
  for (const std::string& each : {shape(17, 0), shape(0, 17)}) {
    for (const char* routine : {"getrf:", "geqrf:"}) {
      Problem<T> problem(routine + each);
      expect_right_in_place(problem);
    }
  }
  // The simulated device has no room for wider elements.
  if (on_real_gpu() || std::is_same_v<T, float>) {
    Problem<T> in_blocks(at_order("geqrt", on_real_gpu() ? 2200 : 150));
    expect_right_in_place(in_blocks);
  }
  Problem<T> singular(at_order("gesv", least));
  singular.edit("a", [=](Index /*i*/, Index j, T x) { return j == least - 1 ? T(0) : x; });
  assert_int_equal(singular.run(), least);
  SolverCall factors = singular.call();
  gpublas::problems::set_value(factors, "nrhs", 0);
  assert_true(gpublas::problems::residual(singular.original(), factors) < gpublas::problems::kMostResidual);
}

void a_driver_sends_its_matrix_once() {
  if (!suite::on_gpu()) skip();
  Problem<double> problem("gesv:60x60x1");
  const auto before = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
  expect_right_in_place(problem);
  const Index matrix = problem.operand("a").matrix.bytes();
  assert_in_range(gpublas_counter(GPUBLAS_BYTES_UPLOADED) - before, matrix, matrix + matrix / 5);
}

void small_failures_are_as_in_netlib() {
  const int two = 2;
  int info = 0;
  std::array<double, 4> singular{1, 2, 2, 4}, indefinite{4, 2, 2, -3};
  std::array<int, 2> pivots{};
  dgetrf_(&two, &two, singular.data(), &two, pivots.data(), &info);
  assert_true(info == 2 && pivots == (std::array{2, 2}) && singular == (std::array{2., 0.5, 4., 0.}));
  dpotrf_("L", &two, indefinite.data(), &two, &info);
  assert_true(info == 2 && indefinite[0] == 2 && indefinite[1] == 1 && indefinite[2] == 2);
}

// The factors are complete all the same, and there is no solution.
template <class T>
void a_singular_matrix_is_reported() {
  for (const char* routine : {"getrf", "gesv"}) {
    for (const int column : {0, middling() / 2, middling() - 1}) {
      Problem<T> problem(at_order(routine, middling(), ":pad=1"));
      problem.edit("a", [=](Index /*i*/, Index j, T x) { return j == column ? T(0) : x; });
      assert_int_equal(problem.run(column == 0 ? Naming::ilp64 : Naming::plain), column + 1);
      assert_true(!problem.ran_on_gpu() && problem.is_unchanged("b") && problem.keeps_the_rest());
      SolverCall factors = problem.call();
      gpublas::problems::set_value(factors, "nrhs", 0);
      assert_true(gpublas::problems::residual(problem.original(), factors) < gpublas::problems::kMostResidual);
    }
  }
}

template <class T>
void an_indefinite_matrix_is_reported() {
  for (const char* routine : {"potrf", "posv"}) {
    for (const int column : {0, middling() / 2, middling() - 1}) {
      Problem<T> problem(at_order(routine, middling(), column % 2 == 0 ? ":upper" : ""));
      problem.set("a", column, column, column == 0 ? 0 : -1);
      assert_int_equal(problem.run(), column + 1);
      assert_true(!problem.ran_on_gpu() && problem.is_unchanged("b") && problem.keeps_the_rest());
    }
  }
}

// Whether 15 times a rounded 1/3 is 5 depends on the order of the arithmetic, and so does the verdict.
template <class T>
void a_pivot_of_rounding_errors_is_the_hosts_to_judge() {
  const Index order = middling(), at = order / 2;
  for (const std::string routine : {"getrf", "gesv", "potrf", "posv"}) {
    for (const Real<T> ulps : {Real<T>(0), Real<T>(2)}) {
      Problem<T> problem(at_order(routine.c_str(), middling()));
      const auto is_in_block = [=](Index i) { return i == at || i == at + 1; };
      problem.edit("a", [&](Index i, Index j, T x) { return is_in_block(i) || is_in_block(j) ? T(0) : x; });
      const bool is_lu = routine[0] == 'g';
      problem.set("a", at, at, 5);
      problem.set("a", at + 1, at, 15);
      if (is_lu) problem.set("a", at, at + 1, 10);
      problem.set("a", at + 1, at + 1, (is_lu ? 30 : 45) * (1 + ulps * std::numeric_limits<Real<T>>::epsilon()));
      const int verdict = info_of_openblas(problem, problem.call());
      const auto gpu_calls = gpublas_counter(GPUBLAS_GPU_CALLS);
      assert_int_equal(problem.run(), verdict);
      assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS), gpu_calls);
      if (suite::on_gpu() && verdict == 0) assert_true(problem.rejections() > 0 || on_real_gpu());
    }
  }
}

template <class T>
void what_is_not_finite_is_left_to_the_host() {
  support::Random random(3);
  const int order = on_real_gpu() ? 600 : 60;
  for (const char* routine : kEachRoutine) {
    for (const double value : {HUGE_VAL, -HUGE_VAL, double{NAN}}) {
      Problem<T> problem(at_order(routine, order));
      const char* array = problem.operand("b").is_read() && value < 0 ? "b" : "a";
      const int column = random.between(0, order - 2);
      problem.set(array, random.between(column + 1, order - 1), column, support::number<T>(value, 0));
      const int expected = info_of_openblas(problem, problem.call());
      const auto host_calls = gpublas_counter(GPUBLAS_HOST_CALLS);
      assert_int_equal(problem.run() == 0, expected == 0);
      if (problem.ran_on_gpu() || gpublas_counter(GPUBLAS_HOST_CALLS) == host_calls || !problem.keeps_the_rest())
        fail_msg("%s with %g", problem.name(), value);
    }
  }
}

template <class T>
T times_power_of_two(T x, double exponent) {
  return x * std::ldexp(Real<T>(1), static_cast<int>(exponent));
}

template <class T>
void very_large_and_very_small_matrices() {
  const double most = std::numeric_limits<Real<T>>::max_exponent - 30;
  for (const char* routine : {"getrf", "gesv", "potrf", "posv", "geqrf", "syevd"}) {
    for (const double share : {-1.0, -0.6, -0.3, 0.3, 0.6, 1.0}) {
      Problem<T> problem(at_order(routine, middling() / 2));
      problem.edit("a", [=](Index /*i*/, Index /*j*/, T x) { return times_power_of_two(x, share * most); });
      expect_right(problem, problem.run());
      // Eigenproblems are scaled on the GPU.
      if (std::abs(share) < 0.4 || problem.call().routine == Routine::syevd)
        assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());
    }
  }
}

// Scaling rows or columns only scales the result. So it is scaled back, or the residual would not see the small ones.
template <class T>
void graded_rows_and_columns() {
  const int order = middling() / 2;
  for (const double share : {0.2, 0.55, 0.7}) {
    const auto grade = [=](Index i) {
      return std::floor(-share * std::numeric_limits<Real<T>>::max_exponent * static_cast<double>(i) / order);
    };
    const auto check = [&](const char* routine, auto of_input, auto of_output) {
      const Problem<T> plain(at_order(routine, order));
      Problem<T> graded(at_order(routine, order));
      // With a heavy diagonal no rows are interchanged.
      plain.edit("a", [=](Index i, Index j, T x) { return i == j ? x + T(Real<T>(order)) : x; });
      const Matrix ungraded = plain.operand("a").matrix;
      graded.edit("a", [&](Index i, Index j, T) { return times_power_of_two(ungraded.at<T>(i, j), of_input(i, j)); });
      assert_int_equal(graded.run(), 0);
      graded.edit("a", [&](Index i, Index j, T x) { return times_power_of_two(x, -of_output(i, j)); });
      const double residual = gpublas::problems::residual(plain.original(), graded.call());
      if (!(residual < gpublas::problems::kMostResidual))
        fail_msg("%s, graded by %g: %g", graded.name(), share, residual);
    };
    for (const char* routine : {"getrf", "geqrf"})
      check(
          routine, [&](Index, Index j) { return grade(j); }, [&](Index i, Index j) { return i <= j ? grade(j) : 0; });
    check(
        "getrf", [&](Index i, Index) { return grade(i); },
        [&](Index i, Index j) { return grade(i) - (i > j ? grade(j) : 0); });
    const auto half = [&](Index i) { return std::floor(grade(i) / 2); };
    check(
        "potrf", [&](Index i, Index j) { return half(i) + half(j); }, [&](Index i, Index) { return half(i); });
  }
}

// What is left after the first columns dwindles by a rounding error at each step, down through the subnormal numbers.
template <class T>
void matrices_of_low_rank() {
  for (const char* routine : {"geqrf", "syevd"}) {
    for (const int order : {5, 60, middling()}) {
      for (const int kind : {0, 1, 2, 3}) {
        Problem<T> problem(at_order(routine, order));
        problem.edit("a", [=](Index i, Index j, T) {
          return T(static_cast<Real<T>>(kind < 2 ? kind : kind == 2 ? (i + j) % 3 : i == j ? i % 2 : 0));
        });
        expect_right(problem, problem.run());
      }
    }
  }
}

// From these finite matrices cuSOLVER's own LU makes a NaN, on which it never returns.
template <class T>
void pivots_that_dwindle_and_elements_that_overflow() {
  const Index order = on_real_gpu() ? 1600 : 150;
  const auto expect_verdict_of_host = [&](auto element) {
    Problem<T> problem(at_order("getrf", static_cast<int>(order)));
    problem.edit("a", element);
    const int verdict = info_of_openblas(problem, problem.call());
    assert_int_equal(problem.run(), verdict);
    assert_true(!problem.ran_on_gpu() && problem.keeps_the_rest());
  };
  expect_verdict_of_host([](Index i, Index j, T x) { return j < 3 ? x : T(1 / static_cast<Real<T>>(i + 3)); });
  expect_verdict_of_host(
      [](Index i, Index, T x) { return i < 7 ? x : x * std::numeric_limits<Real<T>>::min() / T(64); });
  // Wilkinson's matrix, whose last columns double at each step.
  const Real<T> size = std::ldexp(Real<T>(1), sizeof(Real<T>) == sizeof(double) ? 300 : 30);
  expect_verdict_of_host([=](Index i, Index j, T x) {
    return size * (j >= order - 5 ? T(2) + x : T(i == j ? 1.01F : i > j ? -1 : 0));
  });
}

template <class T>
void workspaces_are_the_hosts_to_size() {
  const Index n = 50;
  for (const char* text : {"geqrf:50", "orgqr:50", "syevd:50", "syevd:50:values"}) {
    Problem<T> problem(text);
    SolverCall call = problem.call();
    const gpublas::Scratch work = *call.facts().scratch.begin();
    T* const numbers = static_cast<T*>(call.arguments[work.position].address);
    assert_int_equal(info_of_openblas(problem, call.as_query()), 0);
    const T expected = numbers[0];
    const auto counted = gpublas_counter(GPUBLAS_HOST_CALLS);
    // The second takes the shortcut.
    for (int query = 0; query < 2; ++query) {
      numbers[0] = 0;
      assert_int_equal(problem.run(call.as_query()), 0);
      assert_true(numbers[0] == expected && problem.is_unchanged("a") && !problem.ran_on_gpu());
    }
    assert_int_equal(gpublas_counter(GPUBLAS_HOST_CALLS), counted);

    const bool vectors = letter_named(call, "jobz") == 'V';
    const Index least = call.routine != Routine::syevd ? n
                        : support::kComplex<T>         ? (vectors ? n * n + 2 * n : n + 1)
                                                       : (vectors ? 2 * n * n + 6 * n + 1 : 2 * n + 1);
    gpublas::problems::set_value(call, "lwork", least);
    numbers[least] = numbers[0] = 5;
    expect_right(problem, problem.run(call));
    assert_true(std::real(numbers[0]) >= n && numbers[least] == T(5));
    if (suite::on_gpu()) assert_true(numbers[0] == expected);
    assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());

    problem.restore();
    gpublas::problems::set_value(call, "lwork", least - 1);
    const int verdict = info_of_openblas(problem, call);
    assert_int_equal(problem.run(call), verdict);
    assert_false(problem.ran_on_gpu());
  }
}

// LAPACK's drivers call each other by name.
template <class T>
void a_call_that_is_handed_back_stays_on_the_host() {
  for (const char* text : {"gelsy:60x40x1", "gels:60x40x1", "gesv:40", "posv:40", "sygvd:40", "gelsd:60x40x1"}) {
    Problem<T> problem(text);
    // This keeps the driver off the GPU, though not its factorisation.
    problem.set(problem.call().routine == Routine::sygvd ? "a" : "b", 0, 0, support::not_a_number<T>());
    run_openblas(problem.call());
    const Matrix factors = problem.operand(problem.call().routine == Routine::sygvd ? "b" : "a").matrix;
    const std::vector<std::byte> expected(factors.data, factors.data + factors.bytes());
    problem.restore();
    const auto gpu_calls = gpublas_counter(GPUBLAS_GPU_CALLS);
    problem.run();
    assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS), gpu_calls);
    assert_memory_equal(factors.data, expected.data(), expected.size());
  }
}

template <class T>
void heavy_rows_do_not_hide_the_rank() {
  Problem<T> problem("gelsy:60x40x1");
  const auto weight = static_cast<Real<T>>(sizeof(Real<T>) == sizeof(float) ? 1e9 : 1e20);
  const Matrix a = problem.operand("a").matrix, b = problem.operand("b").matrix;
  problem.edit("a", [=](Index i, Index, T x) { return i < 5 ? weight * x : x; });
  problem.edit("b", [&](Index i, Index, T) {
    T sum = 0;
    for (Index j = 0; j < a.cols; ++j) sum += a.at<T>(i, j);
    return sum;
  });
  problem.set_real("rcond", 1e-30);
  assert_int_equal(problem.run(), 0);
  assert_int_equal(problem.operand("rank").matrix.template at<int>(0, 0), a.cols);
  for (Index j = 0; j < a.cols; ++j)
    assert_true(std::abs(b.at<T>(j, 0) - T(1)) < 300 * std::numeric_limits<Real<T>>::epsilon());
}

// oneMKL clears these in a query.
template <class T>
void counts_survive_the_query_for_the_best_lengths() {
  for (const auto& [text, name, count] : {std::tuple("syevr:20:range=i:il=3:iu=9", "m", 7),
                                          {"syevx:20:range=i:il=3:iu=9", "m", 7},
                                          {"sygvx:20:range=i:il=3:iu=9", "m", 7},
                                          {"gelsd:30x20x1", "rank", 20},
                                          {"gelss:30x20x1", "rank", 20},
                                          {"gelsy:30x20x1", "rank", 20},
                                          {"geevx:20", "ilo", 1},
                                          {"geevx:20", "ihi", 20}}) {
    Problem<T> problem(text);
    expect_right_in_place(problem);
    assert_int_equal(problem.operand(name).matrix.template at<int>(0, 0), count);
  }
}

std::string reports;
std::jmp_buf* way_out = nullptr;

// As R does with the host's complaint about a workspace.
void a_jump_out_of_the_host_does_not_keep_later_calls_there() {
  static Problem<double> problem("geqrf:9");
  SolverCall call = problem.call();
  gpublas::problems::set_value(call, "lwork", 1);
  static std::jmp_buf target;
  way_out = &target;
  if (setjmp(target) == 0) problem.run(call);  // NOLINT(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
  way_out = nullptr;
  expect_right(problem, problem.run(problem.call()));
  assert_int_equal(problem.ran_on_gpu(), suite::on_gpu());
}

void a_bad_argument_changes_nothing() {
  Problem<double> problem("gesv:9");
  SolverCall call = problem.call();
  gpublas::problems::set_value(call, "ldb", 8);
  assert_int_equal(problem.run(call), -7);
  assert_true(problem.is_unchanged("a") && problem.is_unchanged("b"));
  std::int64_t n = -1, info = 0;
  zpotrf_64_("upper", &n, nullptr, &n, &info);
  assert_int_equal(info, -2);
  assert_string_equal(reports.c_str(), "DGESV 7;ZPOTRF2;");
}

void empty_problems_succeed() {
  const int none = 0, one = 1;
  int info = 9, pivot = 0;
  double a = 3;
  dgetrf_(&none, &one, nullptr, &one, nullptr, &info);
  assert_int_equal(std::exchange(info, 9), 0);
  dpotrs_("L", &one, &none, &a, &one, nullptr, &one, &info);
  assert_int_equal(std::exchange(info, 9), 0);
  dgesv_(&one, &none, &a, &one, &pivot, nullptr, &one, &info);
  assert_int_equal(std::exchange(info, 9), 0);
  double work = 0;
  dorgqr_(&one, &one, &none, &a, &one, nullptr, &work, &one, &info);
  assert_true(info == 0 && a == 1 && work >= 1);
}

void operands_in_any_memory() {
  using suite::Memory;
  if (!suite::on_gpu()) skip();
  std::vector<const char*> routines{"pptrs", "spgvd", "sygst"};
  routines.insert(routines.end(), kEachRoutine.begin(), kEachRoutine.end());
  for (const char* routine : routines) {
    for (const Memory memory : {Memory::pinned, Memory::promised, Memory::managed, Memory::device}) {
      Problem<double> problem(at_order(routine, 40, ":pad=2"));
      SolverCall call = problem.call();
      std::array<std::optional<suite::Placed>, gpublas::kMostArguments> copies;
      for (const Operand& operand : operands_of(call)) {
        if (memory == Memory::promised && !operand.is_constant) continue;
        const Matrix& matrix = operand.matrix;
        const std::span bytes(matrix.data, matrix.ld * matrix.cols * matrix.element_size);
        call.arguments[operand.position].address = copies[operand.position].emplace(bytes, memory).data();
      }
      const auto sent = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
      const int info = problem.run(call);
      const auto spared = problem.operand("b").matrix.bytes() + problem.operand("a").matrix.bytes() / 2 >
                          static_cast<Index>(gpublas_counter(GPUBLAS_BYTES_UPLOADED) - sent);
      for (const std::optional<suite::Placed>& copy : copies) {
        if (copy) copy->fetch();
      }
      expect_right(problem, info);
      assert_int_equal(problem.ran_on_gpu(), memory <= Memory::promised);
      if (memory == Memory::promised && problem.operand("a").is_constant) assert_true(spared);
    }
  }
}

void what_does_not_fit_runs_on_the_host() {
  if (!suite::on_gpu() || on_real_gpu()) skip();
  for (const char* text : {"potrs:250x250x400", "syevd:360"}) {
    Problem<double> problem(text);
    expect_right(problem, problem.run());
    assert_false(problem.ran_on_gpu());
  }
}

}  // namespace

extern "C" void xerbla_(const char* routine, const int* position, size_t length) {
  reports += std::string(routine, length) + to_string(*position) + ";";
  if (way_out != nullptr) std::longjmp(*way_out, 1);  // NOLINT(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
}
extern "C" void xerbla_64_(const char* routine, const std::int64_t* position, size_t length) {
  xerbla_(routine, std::array{static_cast<int>(*position)}.data(), length);
}

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  if (*named_host() == '/' && !std::filesystem::exists(named_host())) {
    std::printf("skipped: no %s; ./dev programs installs it\n", named_host());
    return kSkipped;
  }
  const CMUnitTest tests[] = {
      TEST(a_bad_argument_changes_nothing),
      TEST_EACH_PRECISION(any_shape_option_and_name),
      TEST_EACH_PRECISION(large_and_far_from_square),
      TEST(the_diagonal_counts_as_real<std::complex<float>>),
      TEST(the_diagonal_counts_as_real<std::complex<double>>),
      TEST(pivots_are_those_of_openblas),
      TEST_EACH_PRECISION(tall_qr_factorisations),
      TEST_EACH_PRECISION(factorisations_in_stages),
      TEST(a_driver_sends_its_matrix_once),
      TEST(small_failures_are_as_in_netlib),
      TEST_EACH_PRECISION(a_singular_matrix_is_reported),
      TEST_EACH_PRECISION(an_indefinite_matrix_is_reported),
      TEST_EACH_PRECISION(a_pivot_of_rounding_errors_is_the_hosts_to_judge),
      TEST_EACH_PRECISION(what_is_not_finite_is_left_to_the_host),
      TEST_EACH_PRECISION(very_large_and_very_small_matrices),
      TEST_EACH_PRECISION(graded_rows_and_columns),
      TEST_EACH_PRECISION(matrices_of_low_rank),
      TEST_EACH_PRECISION(pivots_that_dwindle_and_elements_that_overflow),
      TEST_EACH_PRECISION(workspaces_are_the_hosts_to_size),
      TEST_EACH_PRECISION(a_call_that_is_handed_back_stays_on_the_host),
      TEST_EACH_PRECISION(heavy_rows_do_not_hide_the_rank),
      TEST_EACH_PRECISION(counts_survive_the_query_for_the_best_lengths),
      TEST(a_jump_out_of_the_host_does_not_keep_later_calls_there),
      TEST(empty_problems_succeed),
      TEST(operands_in_any_memory),
      TEST(what_does_not_fit_runs_on_the_host),
      TEST(suite::the_executor_ran),
  };
  const int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  if (std::strstr(named_host(), "mkl") != nullptr) {
    std::puts("skipped: least_workspaces_are_netlibs, as oneMKL's are its own");
    cmocka_set_skip_filter("least_workspaces_are_netlibs*");
  }
  return failures + test_drivers() + test_pivoted_cholesky() + test_sylvester();
}
