#include "service/warm_up.h"

#include <vector>

#include "solvers/solve.h"

namespace gpublas::service {
namespace {

// A call whose every array is a definite matrix of one order, which suits it as any operand or workspace.
class SmallProblem {
 public:
  SmallProblem(Routine routine, Index order) : call_{routine, Precision::d}, order_(order) {
    for (int position = 0; const Parameter& parameter : call_.parameters()) {
      if (parameter.is_in(call_.precision)) call_.arguments[position] = argument_for(parameter);
      ++position;
    }
  }

  [[nodiscard]] const SolverCall& call() const { return call_; }

 private:
  Argument argument_for(const Parameter& parameter) {
    using enum Parameter::Kind;
    if (parameter.kind == letter)
      return {.value = parameter.name == "uplo" ? 'L' : parameter.name == "jobz" ? 'V' : '1'};
    if (parameter.is_value()) return {.value = parameter.kind == length ? order_ * order_ : order_};
    if (parameter.kind == real || parameter.kind == info) return {arrays_.emplace_back(1, 1e-3).data()};
    std::vector<double>& matrix = arrays_.emplace_back(order_ * order_);
    for (Index j = 0; j < order_; ++j) {
      for (Index i = 0; i < order_; ++i) matrix[i + j * order_] = 1.0 / static_cast<double>(1 + std::abs(i - j));
    }
    return {matrix.data()};
  }

  SolverCall call_;
  Index order_;
  std::vector<std::vector<double>> arrays_;
};

}  // namespace

void load_product_kernels(gpu::Executor& executor) noexcept try {
  const Index order = 4 * executor.resources().grain.tile_edge;
  for (const Precision precision : {Precision::s, Precision::d}) {
    std::vector<std::byte> zeros(2 * order * order * size_of(precision));
    const Matrix both{zeros.data(), order, 2 * order, order, size_of(precision)};
    const Matrix input = both.block({{0, order}, {0, order}});
    const Call call{.routine = Routine::gemm,
                    .precision = precision,
                    .alpha = Scalar::one(precision),
                    .a = input,
                    .b = input,
                    .c = both.block({{0, order}, {order, 2 * order}})};
    executor.run({call}, [](const Call& /*unwanted*/) {});
  }
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the first call loads them instead
}

bool load_solver_kernels(gpu::Executor& executor) noexcept try {
  using enum Routine;
  return std::ranges::all_of(std::array{posv, gesv, gecon, geqrf, syevd, gelsd}, [&](Routine routine) {
    const SmallProblem problem(routine, 2 * executor.resources().grain.tile_edge);
    solvers::Report report;
    return solve(executor, solvers::Task(problem.call()), report).kind == gpu::Outcome::Kind::done;
  });
} catch (const std::bad_alloc&) {
  return false;
}

// Fewer programs need complex numbers or general eigenvalues, whose kernels take as long again.
bool shares_solver_kernels(const CallHead& call) {
  return is_lapack(call.routine) && !is_complex(call.precision) &&
         std::ranges::count(describe(call.routine).steps, Routine::geev) == 0;
}

}  // namespace gpublas::service
