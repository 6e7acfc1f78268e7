#include "route/shared_gpu/warm_up.h"

#include <vector>

#include "core/settings.h"
#include "core/stopwatch.h"
#include "host/gate.h"
#include "route/shared_gpu/offer.h"
#include "route/shared_gpu/rehearsal.h"

namespace gpublas::route::shared_gpu {
namespace {

constinit std::atomic<bool> has_sought_solvers{false};
constinit std::atomic<Stopwatch::Moment> warming_since{Stopwatch::long_ago()};

// cuBLAS loads its kernels at their first use, and the pinned memory and the threads are cold too.
void run_first_products() {
  const Index order = 4 * resources().grain.tile_edge;
  const auto multiply = [order]<class T>(T) {
    const std::vector<T> input(order * order);
    std::vector<T> output(input.size());
    const Matrix a = Matrix::of(input.data(), order, order, order);
    const Call call{.routine = Routine::gemm,
                    .precision = kPrecisionOf<T>,
                    .alpha = Scalar(T(1)),
                    .a = a,
                    .b = a,
                    .c = Matrix::of(output.data(), order, order, order)};
    gpu::Task task{call};
    // The program is using the other cores.
    if (errand::is_this_thread()) task.threads = 1;
    offer(task, Reason::mode_gpu);
  };
  try {
    for (const Precision precision : {Precision::s, Precision::d}) {
      if (!errand::is_called_off()) with_type(precision, multiply);
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it has started all the same
  }
}

void seek_solvers() {
  if (!errand::is_called_off() && started() && why_unusable() == nullptr) why_no_solver(Routine::potrf, Precision::d);
}

void start_for_blas() {
  if (!errand::is_called_off() && start()) run_first_products();
}

void start_for_lapack() {
  start_for_blas();
  seek_solvers();
  if (settings().start == Start::now && has_sought_solvers) errand::go_on_with(rehearse_solvers);
}

bool is_starting_in_background() {
  const errand::Work work = errand::under_way();
  return work == start_for_blas || work == start_for_lapack;
}

}  // namespace

// A start in the background that is overtaken here only warms up a second time.
bool warm_up() {
  if (current_mode() == Mode::cpu || !start()) return false;
  run_first_products();
  seek_solvers();
  if (is_starting_in_background()) errand::await_end(kPatienceWithLocks);
  if (errand::under_way() == rehearse_solvers) errand::await_end(kPatienceWithLocks);
  if (has_sought_solvers) rehearse_solvers();
  return why_unusable() == nullptr;
}

bool is_ready_for(Routine routine) {
  return started() && !is_starting_in_background() && (!is_lapack(routine) || has_sought_solvers);
}

void warm_up_in_background(bool for_lapack) {
  if (errand::under_way() != nullptr || (started() && (!for_lapack || has_sought_solvers))) return;
  warming_since = Stopwatch().start();
  send_errand(started() ? seek_solvers : for_lapack ? start_for_lapack : start_for_blas);
}

void rehearse_in_background() {
  if (needs_rehearsal()) send_errand(rehearse_solvers);
}

double seconds_warming_up() {
  return is_starting_in_background() || errand::under_way() == seek_solvers ? Stopwatch(warming_since).seconds() : -1;
}

const char* why_no_solver(Routine routine, Precision precision) {
  const host::Search search;
  const char* why = search.admitted() ? gpu::open_solver(routine, precision) : nullptr;
  has_sought_solvers = true;
  return why;
}

}  // namespace gpublas::route::shared_gpu
