#include "route/dispatch_solver.h"

#include "core/message.h"
#include "core/settings.h"
#include "core/stopwatch.h"
#include "cpu/parallel.h"
#include "host/lapack.h"
#include "route/crowd.h"
#include "route/log/call_log.h"
#include "route/placement.h"
#include "route/shared_gpu/warm_up.h"
#include "route/shortcut.h"
#include "route/through_host.h"

namespace gpublas::route {
namespace {

bool lacks_solver(const SolverCall& call) {
  if (!shared_gpu::start()) return false;
  const char* why = shared_gpu::why_no_solver(call.routine, call.precision);
  if (why != nullptr && current_mode() == Mode::gpu)
    warn_about_gpu("GPUBLAS_MODE=gpu, but %s runs on the CPU: %s", routine_name(call.routine, call.precision), why);
  return why != nullptr;
}

// A call that the GPU cannot take whole may still gain from sending its products, if no pivot, rank or basis hangs on
// how they are rounded.
bool may_send_products(Routine routine, Reason reason) {
  using enum Reason;
  using enum Routine;
  const bool is_beyond_gpu = reason == no_gpu_path || reason == no_solver || reason == no_gpu_memory;
  return is_beyond_gpu &&
         is_among(routine, {getrs, getri, potrs, potri, trtrs, trtri, geqrf, geqrt, orgqr, ormqr, gemqrt});
}

}  // namespace

void dispatch(solvers::Task& task) {
  const SolverCall& call = task.call;
  // Queries and empty problems are not counted as calls. Hosts differ over the least workspace, so they judge that too.
  const bool is_for_host =
      task.facts.is_query || task.facts.first_bad != 0 || task.facts.multiply_adds <= 0 || !host::has_lapack(call);
  if (is_for_host || host::is_searching() || is_echo(call.head())) return run_on_cpu(call);
  const double weight = solver_weight(task.facts.multiply_adds, call.precision);
  if (skips_routing(weight) || (is_sampled(weight) && goes_untimed(call.routine, call.precision, weight))) {
    const SharingCores sharing(call.head(), weight);
    run_on_cpu(call);
    return count(Place::host);
  }
  if (is_sampled(weight)) {
    const SharingCores sharing(call.head(), weight);
    log_sample(call.head(), weight, Place::host, seconds_of([&] { run_on_cpu(call); }));
    return count(Place::host);
  }

  update_shortcuts();
  const cpu::ThreadLimit limit(thread_limit_of(call.host));
  task.threads = cpu::most_threads();
  const InsideCall inside;
  const Stopwatch whole;
  const crowd::Member member(weight >= kSmallCall);
  const auto [reason, choice] = decide(task, weight);
  const Stopwatch work;
  shared_gpu::Result result{reason};
  if (chooses_gpu(reason)) {
    result = !task.facts.has_scratch ? shared_gpu::Result{Reason::short_workspace}
             : lacks_solver(call)    ? shared_gpu::Result{Reason::no_solver}
                                     : shared_gpu::offer(task, reason, claim_for(task, choice, weight));
  }
  const Place place = chooses_gpu(result.reason) ? Place::gpu : Place::host;
  if (place == Place::gpu) {
    host::leave_best_lengths(call);
  } else {
    const SharingCores sharing(call.head(), weight);
    if (may_send_products(call.routine, result.reason)) {
      through_host(task, [](const SolverCall& reachable) { run_on_cpu(reachable, InnerBlas::is_routed); });
    } else {
      through_host(task, [](const SolverCall& reachable) { run_on_cpu(reachable); });
    }
  }
  learn(call.routine, choice, result, work.seconds());
  count(place);
  if (watches_calls())
    log_call(call, {1, place, result, whole.seconds(), saving_by_reuse(task, choice, work.seconds())});
}

}  // namespace gpublas::route
