#include "route/placement.h"

#include "gpu/planners/planner.h"
#include "route/shared_gpu/right_of_way.h"

namespace gpublas::route {
namespace {

constinit Router router;
// Calls that found the GPU busy, and now share the CPU.
constinit std::atomic<int> turned_away{0};

// Until the GPU has started, its rates are a guess. So a call that it has started for is priced again.
template <class Task>
Choice price(const Task& task) {
  if (settings().reproducible) {
    // The guess keeps its say, or a call's place would depend on whether an earlier one had started the GPU.
    const Reason guess = decide_by_arguments(task, shared_gpu::typical_resources());
    if (!chooses_gpu(guess)) return {guess};
    return {shared_gpu::start() ? decide_by_arguments(task, shared_gpu::resources()) : Reason::no_gpu};
  }
  const CpuRates cpu = estimate_cpu_rates(task.call);
  const bool started = shared_gpu::started();
  const auto ask_router = [&](bool is_started) {
    gpu::Resources resources = shared_gpu::resources();
    resources.threads = std::min(resources.threads, task.threads);
    return router.decide(task, {cpu, resources, is_started});
  };
  const Choice choice = ask_router(started);
  if (started || !chooses_gpu(choice.reason)) return choice;
  // A caller inside a library constructor holds the loader's lock, which the starting thread needs.
  if (shared_gpu::is_starting()) return {Reason::start_unpaid};
  if (shared_gpu::start_would_wait(task.shares_gpu_memory())) return {Reason::program_on_gpu};
  return shared_gpu::start() ? ask_router(true) : Choice{Reason::no_gpu};
}

// Not fegetround(): on x86 that misses a mode that was set for the vector unit alone.
bool rounds_to_nearest() {
  const volatile double tiny = 0x1p-60;
  return 1 + tiny == 1 && 1 - tiny == 1;
}

bool has_gpu_path(const gpu::Task& task) { return gpu::planner_for(task) != nullptr; }

}  // namespace

template <class Task>
Choice decide(Task& task, double total_weight) {
  const Mode mode = current_mode();
  if (!is_examined(mode, total_weight)) return {mode == Mode::cpu ? Reason::mode_cpu : Reason::small};
  shared_gpu::examine(task);
  if (!has_gpu_path(task)) return {Reason::no_gpu_path};
  if (shared_gpu::why_unusable() != nullptr) return {Reason::no_gpu};
  if (!rounds_to_nearest()) return {Reason::rounding};
  if (mode == Mode::gpu)
    return {shared_gpu::start_would_wait(task.shares_gpu_memory()) ? Reason::program_on_gpu : Reason::mode_gpu};
  if (task.has(gpu::Memory::device)) return {Reason::gpu_operand};
  return price(task);
}

template <class Task>
Claim claim_for(const Task& task, const Choice& choice, double total_weight) {
  if (choice.kind != 0) {
    const auto [cpu, gpu] = choice.expected;
    return {.seconds = gpu, .patience = cpu * (1 + turned_away) - gpu};
  }
  const bool may_move = !settings().reproducible && !task.has(gpu::Memory::device);
  return {.seconds = least_gpu_seconds(task), .shuns_long_calls = may_move && total_weight < kSmallCall};
}

template Choice decide(gpu::Task&, double);
template Choice decide(solvers::Task&, double);
template Claim claim_for(const gpu::Task&, const Choice&, double);
template Claim claim_for(const solvers::Task&, const Choice&, double);

// Calls that come back to the host again and again, such as tests of definiteness, are to count against the GPU.
void learn(const Choice& choice, const shared_gpu::Result& result, double seconds) {
  if (result.reason == choice.reason || result.reason == Reason::declined || result.reason == Reason::rejected)
    router.learn(choice, seconds - result.seconds_waited);
}

SharingCpu::SharingCpu(Reason reason) : counts_(reason == Reason::gpu_busy) {
  if (counts_) ++turned_away;
}

SharingCpu::~SharingCpu() {
  if (counts_) --turned_away;
}

}  // namespace gpublas::route
