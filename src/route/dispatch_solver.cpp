#include "route/dispatch_solver.h"

#include "canonical/form.h"
#include "canonical/freedom.h"
#include "canonical/kept_input.h"
#include "core/message.h"
#include "core/settings.h"
#include "host/lapack.h"
#include "route/serve.h"
#include "route/shared_gpu/warm_up.h"
#include "route/through_cpu_memory.h"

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
bool may_send_products(const solvers::Task& task, Reason reason) {
  using enum Reason;
  return (reason == no_gpu_path || reason == no_solver || reason == no_gpu_memory) && solvers::is_continuous(task);
}

using canonical::Freedom;
using shared_gpu::Result;
using shared_gpu::Stakes;

// Where a call has not run, its inputs are as they were.
Result run_on_gpu(const solvers::Task& task, Reason reason, Stakes stakes) {
  if (!task.facts.has_scratch) return {Reason::short_workspace};
  if (lacks_solver(task.call)) return {Reason::no_solver};
  const Result result = shared_gpu::offer(task, reason, stakes);
  if (chooses_gpu(result.reason)) host::leave_best_lengths(task.call);
  return result;
}

double weight_of(const solvers::Task& task) { return solver_weight(task.facts.multiply_adds, task.call.precision); }

void run_on_host(const solvers::Task& task, Reason reason) {
  const SharingCores sharing(task.call.head(), weight_of(task));
  if (may_send_products(task, reason))
    return through_cpu_memory(task, [](const SolverCall& reachable) { run_on_cpu(reachable, InnerBlas::is_routed); });
  through_cpu_memory(task, [](const SolverCall& reachable) { run_on_cpu(reachable); });
}

Result run(const solvers::Task& task, Reason reason, Stakes stakes) {
  const Result result = chooses_gpu(reason) ? run_on_gpu(task, reason, stakes) : Result{reason};
  if (!chooses_gpu(result.reason)) run_on_host(task, result.reason);
  return result;
}

// Says whether the other side would come to the same.
bool put_in_form(const solvers::Task& task) {
  if (task.has(gpu::Memory::device)) {
    through_cpu_memory(task, [](const SolverCall& reachable) { canonical::put_in_form(reachable); });
    return true;
  }
  const host::IdleThreadsAsleep asleep(task.threads);
  return canonical::put_in_form(task.call);
}

// Whether the same call could be placed on the other side another time.
bool hangs_on_timings(Reason reason) {
  using enum Reason;
  return current_mode() == Mode::automatic && !settings().reproducible && reason != no_gpu_path && reason != no_gpu &&
         reason != rounding && reason != no_gpu_memory;
}

// `kept` holds the input, and the caller's arrays the other side's result.
Result run_again_at_home(const solvers::Task& task, const canonical::KeptInput& kept, Reason home) {
  kept.exchange();
  const Result result = chooses_gpu(home) ? run_on_gpu(task, home, {}) : Result{home};
  if (!chooses_gpu(result.reason)) {
    // Only these can end an attempt that has begun to write its outputs.
    const bool may_be_spoilt = result.reason == Reason::gpu_failed || result.reason == Reason::no_gpu_memory;
    if (chooses_gpu(home) && !may_be_spoilt) {
      kept.exchange();
      return result;
    }
    run_on_host(task, result.reason);
  }
  put_in_form(task);
  return result;
}

// The answer is always the one that the call's home side gives, up to rounding. The other side's serves if its
// canonical form shows that it is the same.
Result run_for_one_answer(const solvers::Task& task, Freedom freedom, Placement& placement) {
  const SolverCall& call = task.call;
  const Reason home = canonical::is_gpu_home(call) ? Reason::gpu_is_home : Reason::cpu_is_home;
  const auto is_away = [&](Reason reason) { return chooses_gpu(reason) != chooses_gpu(home); };
  std::optional<canonical::KeptInput> kept;
  if (hangs_on_timings(placement.reason) && is_away(placement.reason)) {
    if (freedom == Freedom::visible && !canonical::has_needed_home(call)) kept = canonical::KeptInput::of(task.facts);
    if (!kept) placement.reason = home;
  }
  const Result result = run(task, placement.reason, kept ? placement.stakes() : Stakes{});
  const bool is_fixed = put_in_form(task);
  canonical::note_need_of_home(call, !is_fixed);
  return !is_fixed && kept && is_away(result.reason) ? run_again_at_home(task, *kept, home) : result;
}

// Without a GPU every call keeps the host's bits.
Freedom freedom_here(const SolverCall& call) {
  const Freedom freedom = canonical::freedom_of(call);
  return freedom <= Freedom::too_small || shared_gpu::is_gpu_present() ? freedom : Freedom::none;
}

}  // namespace

void dispatch(solvers::Task& task) {
  const SolverCall& call = task.call;
  // Queries and empty problems are not counted as calls. Hosts differ over the least workspace, so they judge that too.
  const bool is_for_host = task.facts.is_query || task.facts.first_bad != 0 || !host::has_lapack(call);
  if (is_for_host || host::is_searching() || is_nested_call(call.head())) return run_on_cpu(call);
  const Freedom freedom = freedom_here(call);
  const bool needs_form = freedom > Freedom::too_small;
  const Path path = path_of(task.facts, weight_of(task));
  const double weight = path.weight;
  if (weight <= 0) {
    run_on_cpu(call);
    if (needs_form) canonical::put_in_form(call);
    return;
  }
  if ((path.is_unrouted && !needs_form) || (path.is_sampled && goes_untimed(call.routine, call.precision, weight))) {
    const SharingCores sharing(call.head(), weight);
    run_on_cpu(call);
    return count(Place::host);
  }
  if (path.is_sampled) {
    const SharingCores sharing(call.head(), weight);
    log_sample(call.head(), Sizes(call), weight, Place::host, seconds_of([&] { run_on_cpu(call); }));
    return count(Place::host);
  }

  serve(task, weight, [&](Placement& placement) -> Served {
    if (freedom == Freedom::too_small && hangs_on_timings(placement.reason)) placement = {Reason::small};
    const Result result =
        needs_form ? run_for_one_answer(task, freedom, placement) : run(task, placement.reason, placement.stakes());
    return {1, chooses_gpu(result.reason) ? Place::gpu : Place::host, result};
  });
}

}  // namespace gpublas::route
