#include "route/placement.h"

#include "gpu/planners/planner.h"
#include "route/crowd.h"
#include "route/shared_gpu/warm_up.h"
#include "route/starting.h"
#include "service/client.h"

namespace gpublas::route {
namespace {

constinit Router router;

template <class Task>
Placement ask_router(const Task& task, const CpuRates& cpu) {
  Machine machine{cpu, shared_gpu::resources(), own_cpus(), crowd::load(), settings().ranks.count};
  const int copiers = crowd::copying_threads(std::min(machine.gpu.threads, task.threads));
  machine.gpu.threads = 1 + (copiers - 1) / machine.load.callers;
  const std::optional<GpuTimes> on_gpu = gpu_times(task, machine.gpu);
  if (!on_gpu) return {Reason::no_gpu_memory};
  const Question question = question_for(task, machine, *on_gpu);
  const auto [reason, cost] = router.choose(question);
  return {reason, question, cost, on_gpu->occupancy};
}

// The first guess keeps its say, or a call's place would depend on whether an earlier one had started the GPU.
Reason place_by_arguments(const auto& task) {
  const Reason guess = decide_by_arguments(task, shared_gpu::typical_resources());
  if (!chooses_gpu(guess)) return guess;
  return shared_gpu::start() ? decide_by_arguments(task, shared_gpu::resources()) : Reason::no_gpu;
}

template <class Task>
Placement place_by_timings(Task& task) {
  // The processes of a pool each believe that all the cores are theirs.
  const int share = shared_gpu::uses_service() ? service::share_of_cpus() : INT_MAX;
  task.threads = std::min(task.threads, share);
  CpuRates cpu = estimate_cpu_rates(task.call);
  if (share < cpu.threads) cpu = rates_of_cores(share);
  const bool had_started = shared_gpu::started();
  Placement placement = ask_router(task, cpu);
  if (!chooses_gpu(placement.reason)) return placement;
  const std::optional<Reason> why_not =
      seek_start(task.call.head(), placement.cost.cpu - placement.cost.gpu, shared_gpu::needs_own_cuda(task));
  if (why_not) placement.reason = *why_not;
  // Until the GPU had started, its rates were a guess.
  return why_not || had_started ? placement : ask_router(task, cpu);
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
Placement place(Task& task, double total_weight) {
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
  return settings().reproducible ? Placement{place_by_arguments(task)} : place_by_timings(task);
}

template Placement place(gpu::Task&, double);
template Placement place(solvers::Task&, double);

// Calls that come back to the host again and again, such as tests of definiteness, are to count against the GPU.
void learn(const Placement& placement, const shared_gpu::Result& result, double seconds) {
  using enum Reason;
  if (!placement.question || result.made_copy) return;
  if (!chooses_gpu(placement.reason)) return router.observe(*placement.question, Side::cpu, seconds);
  const Reason end = result.reason;
  if (chooses_gpu(end) || end == declined || end == rejected || end == gpu_failed || end == cpu_is_home)
    router.observe(*placement.question, Side::gpu, seconds);
}

}  // namespace gpublas::route
