#include "solvers/solve.h"

#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

using Kind = gpu::Outcome::Kind;

void run_solver(Workspace& gpu, const SolverCall& call) {
  switch (call.routine) {
#define GPUBLAS_EACH_SOLVER(name, Arguments) \
  case Routine::name:                        \
    return name(gpu, lapack::Arguments(call));
#include "routines/solvers.inc"
#undef GPUBLAS_EACH_SOLVER
    default: throw Declined();
  }
}

Kind attempt_in(Precision precision, const gpu::Loan& loan, const Task& task, Report& report) {
  Kind kind = Kind::declined;
  try {
    Workspace gpu(loan, task, precision, report);
    run_solver(gpu, task.call);
    return Kind::done;
  } catch (const Rejected&) {
    kind = Kind::rejected;
  } catch (const NeedsDouble&) {
    kind = Kind::rejected;
  } catch (const Declined&) {
    kind = Kind::declined;
  }
  loan.state.device().drain();
  return kind;
}

}  // namespace

gpu::Outcome solve(gpu::Executor& executor, const Task& task, Report& report) noexcept {
  const auto run = [&](const gpu::Loan& loan) {
    const Precision own = task.call.precision;
    const Kind kind = attempt_in(own, loan, task, report);
    // A failure in single precision comes from underflow, long sums or grading, which double precision cures.
    return kind == Kind::rejected && !is_double(own) ? attempt_in(double_of(own), loan, task, report) : kind;
  };
  return executor.lend(task.threads, std::cref(run));
}

}  // namespace gpublas::solvers
