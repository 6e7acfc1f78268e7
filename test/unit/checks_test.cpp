// A simulated device that gives wrong results on purpose. Each check must see them, and the caller must not.
#include <cstring>

#include "cli/problems/check.h"
#include "cli/problems/solver_problem.h"
#include "solvers/solve.h"
#include "unit/rig.h"

namespace checks_test {
namespace {

using namespace unit;
using solvers::Check;

// Changes an array of one step, after that has run.
struct Fault {
  Routine step;
  const char* array;
  void (*change)(const Matrix& array, Precision precision);
  Check caught_by;
};

// The real part, in the precision of the step.
void change_number(std::byte* number, Precision precision, auto change) {
  with_type(real_of(precision), [&]<class T>(T) {
    auto& part = *reinterpret_cast<Real<T>*>(number);
    part = static_cast<Real<T>>(change(part));
  });
}

// Some thousands of rounding errors of the problem at hand, whose steps may be in a wider precision.
double slip = 0;

void nudge(std::byte* number, Precision precision) {
  change_number(number, precision, [](double x) { return x + slip * (1 + std::abs(x)); });
}
void nudge_first(const Matrix& array, Precision precision) { nudge(array.address(0, 0), precision); }
void nudge_second(const Matrix& array, Precision precision) { nudge(array.address(1, 0), precision); }
void nudge_bottom_left(const Matrix& array, Precision precision) { nudge(array.address(array.rows - 1, 0), precision); }
void nudge_top_right(const Matrix& array, Precision precision) { nudge(array.address(0, array.cols - 1), precision); }

void spoil_with_nan(const Matrix& array, Precision precision) {
  change_number(array.address(array.rows - 1, 0), precision, [](double) { return NAN; });
}
void spoil_with_infinity(const Matrix& array, Precision precision) {
  change_number(array.address(0, 0), precision, [](double) { return HUGE_VAL; });
}

void change_a_pivot(const Matrix& pivots, Precision /*precision*/) {
  pivots.at<int>(0, 0) = pivots.at<int>(0, 0) == 1 ? 2 : 1;
}
void move_a_pivot_outside(const Matrix& pivots, Precision /*precision*/) { pivots.at<int>(1, 0) = 1 << 30; }

void swap_columns(const Matrix& array, Precision /*precision*/) {
  std::swap_ranges(array.address(0, 0), array.address(array.rows, 0), array.address(0, 1));
}
void repeat_a_column(const Matrix& array, Precision /*precision*/) {
  std::copy(array.address(0, 0), array.address(array.rows, 0), array.address(0, 1));
}
void negate_a_column(const Matrix& array, Precision precision) {
  for (std::byte* part = array.data; part < array.address(array.rows, 0); part += size_of(real_of(precision)))
    change_number(part, precision, [](double x) { return -x; });
}

// The trace stays as it was.
void spread_the_values(const Matrix& values, Precision precision) {
  change_number(values.address(0, 0), precision, [](double x) { return x - slip; });
  change_number(values.address(values.rows - 1, 0), precision, [](double x) { return x + slip; });
}
void raise_the_last_value(const Matrix& values, Precision precision) { nudge_bottom_left(values, precision); }

struct Run {
  Kind kind;
  solvers::Report report;
  bool is_right, is_untouched;
};

Run run(const problems::Problem& problem, const std::function<void(const SolverCall&)>& spoil,
        const std::function<void(const Call&)>& spoil_blas = {}) {
  Machine machine({.spoil_step = spoil, .spoil_blas = spoil_blas});
  const SolverCall& call = problem.solver()->call();
  const Index counted = Counters::total(GPUBLAS_REJECTED_RESULTS);
  slip = is_double(call.precision) ? 1e-10 : 3e-2;
  Run result{};
  result.kind = solve(machine.executor, solvers::Task(call), result.report).kind;
  result.is_right = result.kind == Kind::done && problems::check_output(problem).right;
  result.is_untouched = std::ranges::all_of(call.facts().operands, [&](const Operand& each) {
    return std::memcmp(each.matrix.data, problem.solver()->original().address(each.position), each.matrix.bytes()) == 0;
  });
  assert_int_equal(Counters::total(GPUBLAS_REJECTED_RESULTS) > counted, result.report.has_rejections());
  return result;
}

std::string in_precision(char letter, std::string name) {
  if ((letter == 'c' || letter == 'z') && name.starts_with("sye")) name.replace(0, 2, "he");
  return letter + name;
}

// A lasting fault leaves the call to the host. One in single precision alone is mended by the try in double.
void expect_caught(const char* problem_name, const Fault& fault) {
  for (const char letter : {'s', 'd', 'c', 'z'}) {
    for (const bool lasts : {true, false}) {
      const problems::Problem problem(problems::parse_case(in_precision(letter, problem_name)));
      if (!lasts && is_double(problem.call().precision)) continue;
      const Index counted = Counters::total(GPUBLAS_REJECTED_RESULTS);
      const Run result = run(problem, [&](const SolverCall& step) {
        if (step.routine == fault.step && (lasts || Counters::total(GPUBLAS_REJECTED_RESULTS) == counted))
          fault.change(operand_named(step, fault.array).matrix, step.precision);
      });
      const bool is_safe = lasts || fault.caught_by == Check::pivots ? result.is_untouched : result.is_right;
      if (!is_safe || result.report.rejections[ordinal(fault.caught_by)] == 0)
        fail_msg("%s, wrong in %s: not caught by its %s", problem.chosen().name.c_str(), fault.array,
                 solvers::kCheckNames[ordinal(fault.caught_by)]);
    }
  }
}

void wrong_lu_factors() {
  for (const char* name : {"getrf:20", "getrf:30x12x1", "getrf:12x30x1", "gesv:20x20x3"}) {
    expect_caught(name, {Routine::getrf, "a", nudge_second, Check::residual});
    expect_caught(name, {Routine::getrf, "a", nudge_top_right, Check::residual});
    expect_caught(name, {Routine::getrf, "a", spoil_with_infinity, Check::finiteness});
    expect_caught(name, {Routine::getrf, "ipiv", change_a_pivot, Check::residual});
    expect_caught(name, {Routine::getrf, "ipiv", move_a_pivot_outside, Check::order});
  }
}

void wrong_cholesky_factors() {
  for (const char* name : {"potrf:20", "potrf:20:upper", "pptrf:20", "posv:20x20x3"}) {
    expect_caught(name, {Routine::potrf, "a", nudge_bottom_left, Check::residual});
    expect_caught(name, {Routine::potrf, "a", spoil_with_infinity, Check::finiteness});
    expect_caught(name, {Routine::potrf, "a", negate_a_column, Check::pivots});
  }
}

void wrong_solutions() {
  for (const char* name : {"getrs:20x20x9", "getrs:20x20x9:t", "getrs:20x20x1:c", "gesv:20x20x9", "potrs:20x20x9",
                           "potrs:20x20x9:upper", "posv:20x20x9"}) {
    const Routine step = name[0] == 'g' ? Routine::getrs : Routine::potrs;
    expect_caught(name, {step, "b", nudge_top_right, Check::residual});
    expect_caught(name, {step, "b", spoil_with_nan, Check::finiteness});
    expect_caught(name, {step, "b", spoil_with_infinity, Check::finiteness});
  }
}

void wrong_qr_factors() {
  for (const char* name : {"geqrf:20", "geqrf:40x9x1", "geqrf:9x40x1"}) {
    expect_caught(name, {Routine::geqrf, "a", nudge_top_right, Check::residual});
    expect_caught(name, {Routine::geqrf, "tau", nudge_first, Check::orthogonality});
    expect_caught(name, {Routine::geqrf, "tau", spoil_with_nan, Check::finiteness});
  }
}

// At this size the first part of the factors has left before the check.
void a_late_fault_takes_back_what_has_left() {
  for (const char* name : {"dgetrf:70", "sgesv:64x64x2", "zgeqrf:64", "sgeqrf:66x80x1"}) {
    const problems::Problem problem(problems::parse_case(name));
    const Index downloaded = Counters::total(GPUBLAS_BYTES_DOWNLOADED);
    const Run result = run(problem, [](const SolverCall& step) {
      const Matrix a = operand_named(step, "a").matrix;
      if (a.rows <= 32) nudge_top_right(a, step.precision);
    });
    assert_true(result.is_untouched && result.kind == Kind::rejected);
    assert_true(Counters::total(GPUBLAS_BYTES_DOWNLOADED) - downloaded >
                operand_named(problem.solver()->call(), "a").matrix.bytes() * 6 / 10);
  }
}

// The products that apply the reflectors have beta = 1, and those for a block's triangle have V as both factors.
void a_wrong_q() {
  for (const char* name : {"dorgqr:20", "zungqr:40x9x5"}) {
    const problems::Problem problem(problems::parse_case(name));
    const auto expect = [&](Check check, void (*spoil)(const Call&)) {
      const Run result = run(problem, {}, spoil);
      assert_true(result.is_untouched && result.report.rejections[ordinal(check)] == 1);
    };
    expect(Check::orthogonality, [](const Call& product) {
      if (product.a.data == product.b.data) nudge_top_right(product.c, product.precision);
    });
    expect(Check::residual, [](const Call& product) {
      if (!product.beta.is_zero(product.precision) && product.c.rows % 20 == 0)
        swap_columns(product.c, product.precision);
    });
  }
}

void wrong_eigenpairs() {
  for (const char* name : {"syevd:20", "syevd:20:upper"}) {
    expect_caught(name, {Routine::syevd, "a", repeat_a_column, Check::orthogonality});
    expect_caught(name, {Routine::syevd, "a", nudge_top_right, Check::orthogonality});
    expect_caught(name, {Routine::syevd, "a", swap_columns, Check::residual});
    expect_caught(name, {Routine::syevd, "w", raise_the_last_value, Check::residual});
    expect_caught(name, {Routine::syevd, "w", spoil_with_nan, Check::finiteness});
  }
  expect_caught("syevd:20:values", {Routine::syevd, "w", raise_the_last_value, Check::invariants});
  expect_caught("syevd:20:values", {Routine::syevd, "w", spread_the_values, Check::invariants});
}

void wrong_steps_of_an_svd() {
  for (const char* name : {"gesdd:20", "gesvd:9x30x1:values", "gelsd:30x12x2"}) {
    expect_caught(name, {Routine::potrf, "a", nudge_bottom_left, Check::orthogonality});
    expect_caught(name, {Routine::syevd, "a", swap_columns, Check::residual});
  }
  expect_caught("gesdd:20:rank=5", {Routine::geqrf, "tau", spoil_with_nan, Check::finiteness});
  expect_caught("gesdd:20:rank=5", {Routine::geqrf, "a", nudge_first, Check::residual});
  expect_caught("gels:30x12x2", {Routine::geqrf, "a", nudge_top_right, Check::residual});
}

void wrong_general_eigenpairs() {
  for (const char* name : {"geev:12", "geev:12:values", "geevx:12", "gees:12"}) {
    expect_caught(name, {Routine::geev, "vr", nudge_second, Check::residual});
    expect_caught(name, {Routine::geev, "w", spoil_with_nan, Check::finiteness});
  }
  const problems::Problem problem(problems::parse_case("dgeev:12"));
  const Run result = run(problem, [](const SolverCall& step) {
    if (step.routine == Routine::geev) nudge_first(operand_named(step, "wi").matrix, step.precision);
  });
  assert_true(result.is_untouched && result.report.rejections[ordinal(Check::order)] == 1);
}

// Each pair is right, so only the traces can tell.
void an_eigenvalue_that_stands_in_for_another() {
  for (const char* name : {"zgeev:12", "cgeevx:12:values"}) {
    const problems::Problem problem(problems::parse_case(name));
    const Run result = run(problem, [](const SolverCall& step) {
      if (step.routine != Routine::geev) return;
      const Matrix w = operand_named(step, "w").matrix;
      repeat_a_column({w.data, 1, w.rows, 1, w.element_size}, step.precision);
      repeat_a_column(operand_named(step, "vr").matrix, step.precision);
    });
    assert_true(result.is_untouched && result.report.rejections[ordinal(Check::invariants)] > 0);
  }
}

// The matrix is graded, so the products after syevd are those of the refinement.
void a_refinement_that_goes_wrong() {
  const problems::Problem problem(problems::parse_case("dsyevd:20"));
  for (const SolverCall* call : {&problem.solver()->call(), &problem.solver()->original()})
    operand_named(*call, "a").matrix.at<double>(0, 0) = 1e6;
  assert_true(run(problem, {}).is_right);
  problem.solver()->restore();
  const Run result = run(problem, {}, [](const Call& call) { call.c.at<double>(0, 0) *= 1 + 1e-9; });
  assert_true(result.is_untouched && result.report.has_rejections());
}

// These routines are made of the BLAS alone.
void wrong_products_and_triangular_solves() {
  using enum Routine;
  for (const auto& [name, wrong] :
       {std::pair("dgetri:20", trsm), {"zpotri:20", trsm},       {"dpotri:20", syrk},         {"dtrtri:20", trsm},
        {"ztrtrs:20x20x3:c", trsm},   {"dgecon:20", trsm},       {"zpocon:20", trsm},         {"dsygvd:20", trsm},
        {"dsygvd:20:itype=2", trmm},  {"zhegst:20:upper", trsm}, {"dsygst:20:itype=3", trmm}, {"dpptri:20", syrk},
        {"dtrsyl:30x9x1", gemm},      {"ztrsyl:9x30x1", gemm},   {"dgels:20x9x2", trsm},      {"dormqr:20x3x9", gemm},
        {"dsytrf:20", gemm},          {"zhetrs:20x20x2", trsm},  {"dsytri:20:upper", gemm},   {"zsycon:20", trsm},
        {"dtrcon:20", trsm},          {"dgelsy:20x9x2", trsm}}) {
    const problems::Problem problem(problems::parse_case(name));
    const Run result = run(problem, {}, [wrong = wrong](const Call& call) {
      if (call.routine == wrong) change_number(call.c.data, call.precision, [](double x) { return x + 1e-9; });
    });
    if (!result.is_untouched || result.report.rejections[ordinal(Check::residual)] == 0) fail_msg("%s", name);
  }
}

// The products update the Schur complement.
void a_wrong_pivoted_cholesky_factor() {
  const problems::Problem problem(problems::parse_case("dpstrf:20"));
  const Run result = run(problem, {}, [](const Call& call) { call.c.at<double>(7, 7) += 1e-9; });
  assert_true(result.is_untouched && result.report.rejections[ordinal(Check::residual)] == 1);
}

// The first product is A^H A.
void a_wrong_order_of_columns() {
  const problems::Problem problem(problems::parse_case("dgeqp3:30x12x1"));
  const Run result = run(problem, {}, [is_first = true](const Call& call) mutable {
    if (std::exchange(is_first, false)) call.c.at<double>(3, 3) *= 2;
  });
  assert_true(result.is_untouched && result.report.rejections[ordinal(Check::order)] == 1);
}

void doubtful_values_are_found_again_with_vectors() {
  const problems::Problem problem(problems::parse_case("dsyevd:20:values"));
  const Run result = run(problem, [](const SolverCall& step) {
    if (letter_named(step, "jobz") == 'N') spread_the_values(operand_named(step, "w").matrix, step.precision);
  });
  assert_true(result.is_right && result.report.rejections[ordinal(Check::invariants)] == 1);
}

void negligible_elements_are_dropped_for_a_second_try() {
  const problems::Problem problem(problems::parse_case("dsyevd:20"));
  for (const SolverCall* call : {&problem.solver()->call(), &problem.solver()->original()})
    operand_named(*call, "a").matrix.at<double>(19, 0) = 1e-157;
  int tries = 0;
  const Run result = run(problem, [&](const SolverCall& step) {
    if (++tries == 1) repeat_a_column(operand_named(step, "a").matrix, step.precision);
  });
  assert_true(result.is_right && tries == 2 && result.report.rejections[ordinal(Check::orthogonality)] == 1);
}

void eigenpairs_out_of_order_are_sorted() {
  for (const char* name : {"ssyevd:20", "zheevd:20", "dsyevd:20:values"}) {
    const problems::Problem problem(problems::parse_case(name));
    const Run result = run(problem, [](const SolverCall& step) {
      const Matrix w = operand_named(step, "w").matrix;
      swap_columns({w.data, 1, w.rows, 1, w.element_size}, step.precision);
      swap_columns(operand_named(step, "a").matrix, step.precision);
    });
    assert_true(result.is_right && !result.report.has_rejections());
  }
}

void scale_inputs(const problems::Problem& problem, const char* array, double factor) {
  for (const SolverCall* call : {&problem.solver()->call(), &problem.solver()->original()}) {
    const Matrix matrix = operand_named(*call, array).matrix;
    for (std::byte* part = matrix.data; part < matrix.data + matrix.bytes(); part += size_of(real_of(call->precision)))
      change_number(part, call->precision, [=](double x) { return x * factor; });
  }
}

// At each scale a right result passes, and a wrong one does not.
void checks_hold_at_any_scale() {
  const auto expect = [](const char* name, const char* scaled, double factor, Routine step, const char* output) {
    for (const bool is_wrong : {false, true}) {
      const problems::Problem problem(problems::parse_case(name));
      scale_inputs(problem, scaled, factor);
      const Run result = run(problem, [&](const SolverCall& each) {
        if (is_wrong && each.routine == step)
          change_number(operand_named(each, output).matrix.data, each.precision, [](double x) { return x * 1.1; });
      });
      if (is_wrong ? !result.is_untouched : !result.is_right || result.report.has_rejections())
        fail_msg("%s times %g, wrong %d", name, factor, is_wrong);
    }
  };
  for (const double factor : {0x1p-980, 0x1p-520, 0x1p520, 0x1p1000}) {
    expect("dsyevd:20", "a", factor, Routine::syevd, "w");
    expect("zheevd:20:values", "a", factor, Routine::syevd, "w");
    expect("dgesv:20x20x2", "b", factor, Routine::getrs, "b");
    expect("zpotrs:20x20x2", "b", factor, Routine::potrs, "b");
  }
  for (const double factor : {0x1p-980, 0x1p1000}) expect("dgesdd:20", "a", factor, Routine::syevd, "w");
  for (const double factor : {0x1p-440, 0x1p340}) {
    expect("dgetrf:20", "a", factor, Routine::getrf, "a");
    expect("zpotrf:20", "a", factor, Routine::potrf, "a");
    expect("dgeqrf:20", "a", factor, Routine::geqrf, "a");
  }
  for (const double factor : {0x1p-100, 0x1p110}) {
    expect("ssyevd:20", "a", factor, Routine::syevd, "w");
    expect("cposv:20x20x2", "b", factor, Routine::potrs, "b");
  }
}

// Double precision finds it, but single cannot hold it.
void a_solution_that_overflows_is_left_to_the_host() {
  const problems::Problem problem(problems::parse_case("sgesv:20x20x2"));
  scale_inputs(problem, "a", 0x1p-30);
  scale_inputs(problem, "b", 0x1p120);
  const Run result = run(problem, {});
  assert_true(result.is_untouched && result.report.rejections[ordinal(Check::finiteness)] == 2);
}

// Double precision finds 1 + 1e-50 i and its conjugate. Rounded, those would claim two real vectors.
void a_pair_that_underflows_is_left_to_the_host() {
  const problems::Problem problem(problems::parse_case("sgeev:2"));
  for (const SolverCall* call : {&problem.solver()->call(), &problem.solver()->original()})
    std::ranges::copy(std::array{1.0F, -1e-30F, 1e-30F, 1.0F}, &operand_named(*call, "a").matrix.at<float>(0, 0));
  const Run result = run(problem, [](const SolverCall& step) {
    if (step.routine != Routine::geev) return;
    const Matrix wi = operand_named(step, "wi").matrix, vr = operand_named(step, "vr").matrix;
    if (!is_double(step.precision)) return spoil_with_nan(wi, step.precision);
    wi.at<double>(0, 0) = 1e-50;
    wi.at<double>(1, 0) = -1e-50;
    vr.at<double>(0, 0) = vr.at<double>(1, 1) = 1;
    vr.at<double>(0, 1) = vr.at<double>(1, 0) = 0;
  });
  assert_true(result.is_untouched && result.kind == Kind::declined);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(wrong_lu_factors),
      TEST(wrong_cholesky_factors),
      TEST(wrong_solutions),
      TEST(wrong_qr_factors),
      TEST(a_late_fault_takes_back_what_has_left),
      TEST(a_wrong_q),
      TEST(wrong_eigenpairs),
      TEST(wrong_steps_of_an_svd),
      TEST(wrong_general_eigenpairs),
      TEST(an_eigenvalue_that_stands_in_for_another),
      TEST(a_refinement_that_goes_wrong),
      TEST(wrong_products_and_triangular_solves),
      TEST(a_wrong_pivoted_cholesky_factor),
      TEST(a_wrong_order_of_columns),
      TEST(doubtful_values_are_found_again_with_vectors),
      TEST(negligible_elements_are_dropped_for_a_second_try),
      TEST(eigenpairs_out_of_order_are_sorted),
      TEST(checks_hold_at_any_scale),
      TEST(a_pair_that_underflows_is_left_to_the_host),
      TEST(a_solution_that_overflows_is_left_to_the_host),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace checks_test
