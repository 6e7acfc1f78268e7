#include "route/placement.h"

#include "core/stopwatch.h"
#include "gpu/planners/planner.h"
#include "host/discovery.h"
#include "host/hush.h"
#include "route/crowd.h"
#include "route/shared_gpu/warm_up.h"
#include "route/starting.h"
#include "service/client.h"

namespace gpublas::route {
namespace {

constinit Router router;

// Until the GPU has started, its rates are a guess. So a call that it has started for is priced again.
template <class Task>
Placement price(Task& task) {
  if (settings().reproducible) {
    // The guess keeps its say, or a call's place would depend on whether an earlier one had started the GPU.
    const Reason guess = decide_by_arguments(task, shared_gpu::typical_resources());
    if (!chooses_gpu(guess)) return {guess};
    return {shared_gpu::start() ? decide_by_arguments(task, shared_gpu::resources()) : Reason::no_gpu};
  }
  // The processes of a pool each believe that all the cores are theirs.
  const int share = shared_gpu::uses_service() ? service::share_of_cpus() : INT_MAX;
  task.threads = std::min(task.threads, share);
  CpuRates cpu = estimate_cpu_rates(task.call);
  if (share < cpu.threads) cpu = rates_of_cores(share);
  const bool host_spins = !host::can_hush(host::host_of(task.call.head()));
  const auto ask_router = [&](bool is_ready) {
    gpu::Resources resources = shared_gpu::resources();
    resources.threads = std::min(resources.threads, task.threads);
    return router.decide(
        task, {cpu, resources, is_ready, crowd::size(), own_cpus(), Stopwatch(Stopwatch::long_ago()).seconds(),
               shared_gpu::has_loaded_kernels(task.call.head()), host_spins});
  };
  const bool needs_own_cuda = shared_gpu::needs_own_cuda(task);
  Choice choice =
      ask_router(shared_gpu::is_ready_for(task.call.routine) && !(needs_own_cuda && shared_gpu::uses_service()));
  if (choice.reason != Reason::start_unpaid) return {choice.reason, choice};
  const double saving = choice.callers * (choice.expected.cpu - choice.expected.gpu);
  const Reason reason = seek_start(task.call.routine, saving, needs_own_cuda);
  if (!chooses_gpu(reason)) return {reason, choice};
  choice = ask_router(true);
  return {choice.reason, choice};
}

// Otherwise a missing driver shows only at the start, and the log would blame the calls.
void look_for_driver_for_log() {
  static constinit std::atomic_flag has_looked;
  if (watches_calls() && !has_looked.test() && !has_looked.test_and_set()) shared_gpu::rule_out_if_hopeless();
}

// Not fegetround(): on x86 that misses a mode that was set for the vector unit alone.
bool rounds_to_nearest() {
  const volatile double tiny = 0x1p-60;
  return 1 + tiny == 1 && 1 - tiny == 1;
}

bool has_gpu_path(const gpu::Task& task) { return gpu::planner_for(task) != nullptr; }

}  // namespace

template <class Task>
Placement decide(Task& task, double total_weight) {
  const Mode mode = current_mode();
  start_now_if_asked();
  if (!is_examined(mode, total_weight)) return {mode == Mode::cpu ? Reason::mode_cpu : Reason::small};
  shared_gpu::examine(task);
  if (!has_gpu_path(task)) return {Reason::no_gpu_path};
  if (mode == Mode::automatic) look_for_driver_for_log();
  if (shared_gpu::why_unusable() != nullptr) return {Reason::no_gpu};
  if (!rounds_to_nearest()) return {Reason::rounding};
  if (mode == Mode::gpu) return {Reason::mode_gpu};
  if (task.has(gpu::Memory::device)) return {Reason::gpu_operand};
  return price(task);
}

template <class Task>
double saving_by_reuse(const Task& task, const Choice& choice, double seconds) {
  if (choice.kind == 0 || !keeps_totals()) return 0;
  const std::optional<Task> reused = shared_gpu::as_if_reused(task);
  const std::optional<double> on_gpu = reused ? gpu_seconds(*reused, shared_gpu::resources()) : std::nullopt;
  return std::max(seconds - on_gpu.value_or(seconds), 0.0);
}

template double saving_by_reuse(const gpu::Task&, const Choice&, double);
template double saving_by_reuse(const solvers::Task&, const Choice&, double);
template Placement decide(gpu::Task&, double);
template Placement decide(solvers::Task&, double);

// Calls that come back to the host again and again, such as tests of definiteness, are to count against the GPU.
void learn(const Choice& choice, const shared_gpu::Result& result, double seconds) {
  if (choice.kind == 0) return;
  seconds -= result.seconds_waited;
  if (!chooses_gpu(choice.reason) || result.reason == Reason::gpu_busy) {
    Choice on_cpu = choice;
    if (chooses_gpu(choice.reason)) on_cpu.reason = result.reason;
    note_forgone(router.learn(on_cpu, seconds, crowd::on_cpu()));
  } else if (result.reason == choice.reason || result.reason == Reason::declined || result.reason == Reason::rejected ||
             result.reason == Reason::gpu_failed) {
    router.learn(choice, seconds, crowd::size() - crowd::on_cpu());
  }
}

}  // namespace gpublas::route
