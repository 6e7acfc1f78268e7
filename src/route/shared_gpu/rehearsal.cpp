#include "route/shared_gpu/rehearsal.h"

#include <vector>

#include "route/shared_gpu/offer.h"
#include "route/shared_gpu/warm_up.h"

namespace gpublas::route::shared_gpu {
namespace {

enum class Progress : std::uint8_t { due, failed, done };
constinit std::atomic<Progress> progress{Progress::due};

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

bool rehearse(Routine routine) try {
  constexpr double kSecondsEach = 0.03;
  const SmallProblem problem(routine, 2 * resources().grain.tile_edge);
  solvers::Task task(problem.call());
  // The program may be using the other cores.
  task.threads = 1;
  return why_no_solver(routine, Precision::d) == nullptr &&
         chooses_gpu(offer(task, Reason::mode_gpu, {.seconds = kSecondsEach}).reason);
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace

void rehearse_solvers() {
  using enum Routine;
  for (const Routine routine : {posv, gesv, gecon, geqrf, syevd, gelsd}) {
    if (!needs_rehearsal() || errand::is_called_off()) return;
    if (!rehearse(routine)) progress = Progress::failed;
  }
  if (needs_rehearsal()) progress = Progress::done;
}

bool needs_rehearsal() { return progress == Progress::due; }

// Fewer programs need complex numbers or general eigenvalues, whose kernels take as long again.
bool is_rehearsed(const CallHead& call) {
  return progress == Progress::done && is_lapack(call.routine) && !is_complex(call.precision) &&
         std::ranges::count(describe(call.routine).steps, Routine::geev) == 0;
}

}  // namespace gpublas::route::shared_gpu
