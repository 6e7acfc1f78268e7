#include "cli/problems/case.h"

#include <algorithm>
#include <cctype>
#include <climits>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "cli/problems/solver_problem.h"
#include "cli/text.h"
#include "gpu/plan/layout.h"

namespace gpublas::problems {
namespace {

// Those whose results can be checked.
bool is_covered(Routine routine, Precision precision) {
  using enum Routine;
  const bool vectors = is_among(routine, {axpy, swap, dot, nrm2, asum, iamax});
  return (vectors && !is_complex(precision)) || is_among(routine, {gemv, symv, trsv, ger}) ||
         (level(routine) == 3 && routine != omatcopy) ||
         (is_lapack(routine) && routine != gemqrt && !is_linpack(routine));
}

Call named_routine(const std::string& name) {
  std::optional<Call> found;
  for_each_routine([&](Routine routine, Precision precision) {
    if (is_covered(routine, precision) && name == routine_name(routine, precision)) {
      found = {.routine = routine, .precision = precision, .uplo = Uplo::lower, .alpha = Scalar::one(precision)};
    }
  });
  if (!found) throw std::invalid_argument("the benchmark has no routine '" + name + "'");
  return *found;
}

Index parse_size(const std::string& text, double least) {
  const double size = cli::parse_number(text);
  if (size < least || size > INT_MAX || size != std::floor(size)) throw std::invalid_argument("bad size " + text);
  return static_cast<Index>(size);
}

Op parse_op(char letter) { return static_cast<Op>(std::string_view("ntc").find(letter)); }

void give_shapes(Call& call, Index m, Index n, Index k, Index padding) {
  using enum Routine;
  const Index size = size_of(call.precision);
  const auto matrix = [&](Index rows, Index cols, Op op = Op::none) {
    const Region shape = stored(op, {0, rows}, {0, cols});
    return Matrix{nullptr, shape.rows.size(), shape.cols.size(), shape.rows.size() + padding, size};
  };
  const auto give = [&](const Matrix& a, const Matrix& b, const Matrix& c) {
    std::tie(call.a, call.b, call.c) = std::tie(a, b, c);
  };
  const Index order = call.side == Side::left ? m : n;
  const Matrix vector{nullptr, 1, n, 1 + padding, size};
  const Matrix number{nullptr, 1, 1, 1, call.routine == iamax ? 8 : size};
  switch (call.routine) {
    case gemm: return give(matrix(m, k, call.op_a), matrix(k, n, call.op_b), matrix(m, n));
    case gemmtr: return give(matrix(n, k, call.op_a), matrix(k, n, call.op_b), matrix(n, n));
    case symm:
    case hemm: return give(matrix(order, order), matrix(m, n), matrix(m, n));
    case syrk:
    case herk: return give(matrix(n, k, call.op_a), {}, matrix(n, n));
    case syr2k:
    case her2k: return give(matrix(n, k, call.op_a), matrix(n, k, call.op_a), matrix(n, n));
    case trmm:
    case trsm: return give(matrix(order, order), {}, matrix(m, n));
    case gemv: return give(matrix(m, n, call.op_a), {nullptr, 1, n, 1, size}, {nullptr, 1, m, 1, size});
    case symv: return give(matrix(n, n), vector, vector);
    case trsv: return give(matrix(n, n), {}, vector);
    case ger: return give({nullptr, 1, m, 1, size}, vector, matrix(m, n));
    case swap:
    case axpy: return give(vector, {}, vector);
    default: return give(vector, call.routine == dot ? vector : Matrix(), number);
  }
}

// False if the routine has no such option.
bool apply_option(Call& call, const std::string& option) {
  using enum Routine;
  const bool symmetric = call.routine == symm || call.routine == hemm;
  const bool triangular = call.routine == trmm || call.routine == trsm;
  const bool has_no_transpose = symmetric || level(call.routine) == 1 || is_among(call.routine, {symv, ger});
  const std::size_t letters = call.routine == gemm || call.routine == gemmtr ? 2 : has_no_transpose ? 0 : 1;
  if (option.starts_with("beta=") && level(call.routine) > 1 && !gpu::loads_output(call)) {
    call.beta = Scalar::of(call.precision, cli::parse_number(option.substr(5)));
  } else if (option == "right" && (symmetric || triangular)) {
    call.side = Side::right;
  } else if (option == "upper" && (call.is_triangle(Role::a) || call.is_triangle(Role::c))) {
    call.uplo = Uplo::upper;
  } else if (letters > 0 && option.size() == letters && option.find_first_not_of("ntc") == std::string::npos) {
    call.op_a = parse_op(option.front());
    if (letters == 2) call.op_b = parse_op(option.back());
    // A rank-k update has one kind of transpose.
    if (traits(call.routine).is_rank_k_update && transposes(call.op_a)) {
      call.op_a = call.routine == herk || call.routine == her2k ? Op::adjoint : Op::transpose;
    }
  } else {
    return false;
  }
  return true;
}

SolverCall solver_with_usual_options(const Call& named) {
  SolverCall call{named.routine, named.precision};
  for (const auto& [name, letter] : {std::pair("uplo", 'L'),
                                     {"trans", 'N'},
                                     {"trana", 'N'},
                                     {"tranb", 'N'},
                                     {"diag", 'N'},
                                     {"side", 'L'},
                                     {"norm", '1'},
                                     {"range", 'A'},
                                     {"jobu", 'S'},
                                     {"jobvt", 'S'},
                                     {"jobvl", 'N'},
                                     {"jobvr", 'V'},
                                     {"jobvs", 'V'},
                                     {"sort", 'N'},
                                     {"balanc", 'B'},
                                     {"sense", 'N'}})
    set_value(call, name, letter);
  set_value(call, "jobz", named.routine == Routine::gesdd ? 'S' : 'V');
  set_value(call, "itype", 1);
  set_value(call, "isgn", 1);
  return call;
}

// NAME=VALUE, for a letter or an integer that the shape does not give.
bool apply_setting(SolverCall& call, const std::string& option) {
  const std::vector<std::string> sides = cli::split(option, '=');
  const int position = sides.size() == 2 ? call.position_of(sides[0]) : -1;
  if (position < 0) return false;
  const Parameter::Kind kind = call.parameters()[position].kind;
  if (kind == Parameter::Kind::letter) return set_value(call, sides[0], std::toupper(sides[1][0]));
  return (kind == Parameter::Kind::bound || sides[0] == "itype") && set_value(call, sides[0], parse_size(sides[1], 1));
}

bool apply_option(SolverCall& call, const std::string& option) {
  if (option == "upper") return set_value(call, "uplo", 'U');
  if (option == "right") return set_value(call, "side", 'R');
  if (option == "values") {
    return std::ranges::count_if(std::array{"jobz", "jobu", "jobvt", "jobvr", "jobvs"},
                                 [&](const char* job) { return set_value(call, job, 'N'); }) > 0;
  }
  if (option == "n" || option == "t" || option == "c") return set_value(call, "trans", std::toupper(option[0]));
  return apply_setting(call, option);
}

void give_shapes(SolverCall& call, Index m, Index n, Index k, Index padding) {
  constexpr Index kJuliasBlock = 36;
  const Index rows = call.routine == Routine::orgqr ? std::max(m, n) : m;
  const Index reflectors = std::min(letter_named(call, "side") == 'L' ? m : n, k);
  // Where `m` is an output, its value means nothing.
  for (const auto& [name, size] :
       {std::pair("m", rows), {"n", n}, {"nrhs", k}, {"k", reflectors}, {"nb", std::min({m, n, kJuliasBlock})}})
    set_value(call, name, size);
  for (const SolverFacts facts = call.facts(); const Operand& operand : facts.operands)
    call.relocate(operand, {.ld = std::max<Index>(operand.matrix.rows, 1) + padding});
}

// Its real arguments come with its arrays.
bool has_valid_options(const SolverCall& call) {
  const int bad = call.facts().first_bad;
  return bad == 0 || call.parameters()[bad - 1].kind == Parameter::Kind::real;
}

bool writes_first_operand(const Case& chosen) {
  if (!is_lapack(chosen.call.routine)) return chosen.call.writes(Role::a);
  return !chosen.solver.facts().operands.begin()->is_constant;
}

}  // namespace

Case parse_case(const std::string& name) {
  const std::vector<std::string> fields = cli::split(cli::lower_case(name), ':');
  if (fields.size() < 2) throw std::invalid_argument("'" + name + "' is not ROUTINE:SIZE");
  Case result{cli::lower_case(name), named_routine(fields[0])};
  Call& call = result.call;
  const bool is_solver = is_lapack(call.routine);
  if (is_solver) result.solver = solver_with_usual_options(call);
  if (call.routine == Routine::ger) call.beta = call.alpha;
  Index padding = 0;
  for (const std::string& option : std::vector(fields.begin() + 2, fields.end())) {
    if (option.starts_with("pad=")) {
      padding = parse_size(option.substr(4), 0);
    } else if (option.starts_with("batch=") && call.routine == Routine::gemm) {
      result.count = parse_size(option.substr(6), 1);
    } else if (option == "row" && call.routine == Routine::gemm && !is_complex(call.precision)) {
      result.row_major = true;
    } else if (option.starts_with("rank=") && is_solver) {
      result.rank = parse_size(option.substr(5), 1);
    } else if (option == "pinned") {
      result.pinned = true;
    } else if (option == "promised" && !writes_first_operand(result)) {
      result.promised = true;
    } else if (option == "mixed") {
      result.mixed = true;
    } else if (option == "fresh" && !is_solver) {
      result.fresh_output = true;
    } else if (!(is_solver ? apply_option(result.solver, option) : apply_option(call, option))) {
      throw std::invalid_argument(fields[0] + " has no option '" + option + "'");
    }
  }
  std::vector<std::string> sizes = cli::split(fields[1], 'x');
  if (sizes.size() == 1) sizes.assign(3, std::string(sizes[0]));
  if (sizes.size() != 3) throw std::invalid_argument("'" + fields[1] + "' is neither N nor MxNxK");
  const Index m = parse_size(sizes[0], 1), n = parse_size(sizes[1], 1), k = parse_size(sizes[2], 1);
  is_solver ? give_shapes(result.solver, m, n, k, padding) : give_shapes(call, m, n, k, padding);
  if (is_solver && !has_valid_options(result.solver)) throw std::invalid_argument("'" + name + "' has a bad option");
  if (gpu::reads_output(call) && (result.fresh_output || result.count > 1))
    throw std::invalid_argument("'" + name + "' reads its output, so it can be neither fresh nor a batch");
  if (result.row_major && result.count > 1) throw std::invalid_argument("a batch cannot be row-major");
  return result;
}

}  // namespace gpublas::problems
