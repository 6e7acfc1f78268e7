#include "route/dispatch.h"

#include <algorithm>
#include <cmath>

#include "core/counters.h"
#include "core/message.h"
#include "core/settings.h"
#include "core/stopwatch.h"
#include "cpu/builtin.h"
#include "cpu/parallel.h"
#include "gpu/planners/planner.h"
#include "route/call_log.h"
#include "route/choice/router.h"
#include "route/shared_gpu/offer.h"
#include "route/shared_gpu/right_of_way.h"
#include "route/shortcut.h"
#include "route/through_host.h"

namespace gpublas::route {
namespace {

constinit Router router;

void count(Place place, Index calls = 1) {
  constexpr std::array<gpublas_counter_id, kPlaces> kIds{GPUBLAS_GPU_CALLS, GPUBLAS_HOST_CALLS, GPUBLAS_BUILTIN_CALLS};
  Counters::add(kIds[ordinal(place)], calls);
}

bool is_examined(Mode mode, double total_weight) {
  return mode == Mode::gpu || (mode == Mode::automatic && total_weight >= kSmallCall);
}

// Until the GPU has started, its rates are a guess. So a call that it has started for is priced again.
Choice price(const gpu::Task& task) {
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
  if (shared_gpu::start_would_wait(task)) return {Reason::program_on_gpu};
  return shared_gpu::start() ? ask_router(true) : Choice{Reason::no_gpu};
}

// Not fegetround(): on x86 that misses a mode that was set for the vector unit alone.
bool rounds_to_nearest() {
  const volatile double tiny = 0x1p-60;
  return 1 + tiny == 1 && 1 - tiny == 1;
}

// `total_weight` is the whole batch's, if the task is a part of one.
Choice decide(gpu::Task& task, double total_weight) {
  const Mode mode = current_mode();
  if (!is_examined(mode, total_weight)) return {mode == Mode::cpu ? Reason::mode_cpu : Reason::small};
  shared_gpu::examine(task);
  if (gpu::planner_for(task) == nullptr) return {Reason::no_gpu_path};
  if (shared_gpu::why_unusable() != nullptr) return {Reason::no_gpu};
  if (!rounds_to_nearest()) return {Reason::rounding};
  if (mode == Mode::gpu) return {shared_gpu::start_would_wait(task) ? Reason::program_on_gpu : Reason::mode_gpu};
  if (task.has(gpu::Memory::device)) return {Reason::gpu_operand};
  return price(task);
}

// Calls that found the GPU busy, and now share the CPU.
constinit std::atomic<int> turned_away{0};

Claim claim_for(const gpu::Task& task, const Choice& choice, double total_weight) {
  if (choice.kind != 0) {
    const auto [cpu, gpu] = choice.expected;
    return {.seconds = gpu, .patience = cpu * (1 + turned_away) - gpu};
  }
  const bool may_move = !settings().reproducible && !task.has(gpu::Memory::device);
  return {.seconds = least_gpu_seconds(task), .shuns_long_calls = may_move && total_weight < kSmallCall};
}

// Not during the turn: a library's constructor may wait for that while it holds the loader's lock.
bool lacks_solver(const Call& call) {
  if (!is_lapack(call.routine) || !shared_gpu::start()) return false;
  const host::Search search;
  const char* why = search.admitted() ? gpu::open_solver() : nullptr;
  if (why != nullptr && current_mode() == Mode::gpu)
    warn_about_gpu("GPUBLAS_MODE=gpu, but LAPACK calls run on the CPU: %s", why);
  return why != nullptr;
}

// A GPU raises no floating-point exceptions, and NumPy turns those of a dot product into warnings.
void raise_exceptions_of_dot(const gpu::Task& task) {
  const Call& call = task.call;
  if (!is_among(call.routine, {Routine::dot, Routine::dotc}) || task.has(gpu::Memory::device)) return;
  const auto is_finite = [&]<class T>(T) {
    return std::isfinite(std::real(call.c.at<T>(0, 0))) && std::isfinite(std::imag(call.c.at<T>(0, 0)));
  };
  if (!with_type(call.precision, is_finite)) run_on_cpu(call);
}

Place run_from_anywhere(const gpu::Task& task, Replay* replay) {
  if (!task.has(gpu::Memory::device)) return run_on_cpu(task.call, replay);
  through_host(task, [](const Call& call) { run_on_cpu(call); });
  return cpu_place(task.call);
}

// A batch that the GPU does not take, and that cannot be replayed, is left to `batch_on_cpu`, which counts and logs its
// products.
template <class OnCpu>
void run_task(gpu::Task& task, double total_weight, Replay* replay, OnCpu batch_on_cpu) {
  update_shortcuts();
  const cpu::ThreadLimit limit(thread_limit_of(task.call));
  task.threads = cpu::most_threads();
  const Stopwatch whole;
  const Choice choice = decide(task, total_weight);
  const Stopwatch work;
  shared_gpu::Result result{choice.reason};
  if (chooses_gpu(choice.reason))
    result = lacks_solver(task.call) ? shared_gpu::Result{Reason::no_solver}
                                     : shared_gpu::offer(task, choice.reason, claim_for(task, choice, total_weight));
  const bool on_gpu = chooses_gpu(result.reason);
  if (on_gpu) raise_exceptions_of_dot(task);
  const bool left_to_cpu = !on_gpu && result.reason != Reason::gpu_failed;
  if (result.reason == Reason::gpu_busy) ++turned_away;
  Place place = Place::gpu;
  const bool is_split = left_to_cpu && task.count > 1 && (replay == nullptr || task.has(gpu::Memory::device));
  if (is_split) {
    batch_on_cpu();
  } else if (left_to_cpu && task.count > 1) {
    insist_on_replay(task.call, *replay);
    place = Place::host;
  } else if (!on_gpu) {
    place = left_to_cpu ? run_from_anywhere(task, replay) : cpu_place(task.call);
  }
  if (result.reason == Reason::gpu_busy) --turned_away;
  // Calls that are declined again and again, such as tests of definiteness, are to count against the GPU.
  const bool ran_as_chosen = result.reason == choice.reason || result.reason == Reason::declined;
  if (ran_as_chosen && choice.kind != 0) router.learn(choice, work.seconds() - result.seconds_waited);
  if (is_split) return;
  count(place, task.count);
  if (settings().log != LogLevel::off)
    log_call(task.call, {task.count, place, result.reason, whole.seconds(), result.bytes_up, result.bytes_down});
}

void run_one(const Call& call, double total_weight, Replay* replay = nullptr) {
  gpu::Task task{call};
  run_task(task, total_weight, replay, [] {});
}

// Small products share the threads among them. They run on the built-in kernels, since not every host BLAS may be
// called from several threads at once.
void run_products_on_cpu(const gpu::Task& batch) {
  const bool small = weight(batch.call) < std::min(unrouted_below.load(), kSmallCall) && !settings().reproducible;
  const int threads = small ? cpu::threads_for_flops(batch.call.flops() * static_cast<double>(batch.count)) : 1;
  if (threads == 1 || batch.count < threads) {
    for (Index i = 0; i < batch.count; ++i) dispatch(batch.at(i));
    return;
  }
  cpu::parallel_ranges(batch.count, 1, threads, [&](Range own) {
    for (Index i = own.begin; i < own.end; ++i) cpu::run(batch.at(i));
  });
  count(Place::builtin, batch.count);
}

}  // namespace

void dispatch(const Call& call, Replay* replay) {
  // These are not the program's calls: a library that is being tried as the host has called us, or the host has.
  if (host::is_searching() || is_echo(call)) return static_cast<void>(run_on_cpu(call, replay));
  if (skips_routing(call)) return count(run_on_cpu(call, replay));
  run_one(call, weight(call), replay);
}

bool replay_unrouted(const Call& first, Index calls, double total_weight, Replay* replay) {
  const Mode mode = current_mode();
  const bool examined = is_examined(mode, total_weight);
  if (replay == nullptr || (examined && shared_gpu::why_unusable() == nullptr)) return false;
  const Stopwatch watch;
  insist_on_replay(first, *replay);
  count(Place::host, calls);
  const Reason reason = examined ? Reason::no_gpu : mode == Mode::cpu ? Reason::mode_cpu : Reason::small;
  if (settings().log != LogLevel::off) log_call(first, {calls, Place::host, reason, watch.seconds(), 0, 0});
  return true;
}

void dispatch_batch(Index count, const std::function<Call(Index)>& call_at, Replay* replay) {
  if (count == 0) return;
  gpu::Task batch{.call = call_at(0), .count = count, .call_at = &call_at};
  const double total_weight = weight(batch.call) * static_cast<double>(count);
  run_task(batch, total_weight, replay, [&] {
    if (!batch.has(gpu::Memory::device)) return run_products_on_cpu(batch);
    for (Index i = 0; i < count; ++i) run_one(call_at(i), total_weight);
  });
}

void scale_output(const Call& call) {
  gpu::Task task{call};
  // The inputs of such a call may be null.
  task.call.a.cols = task.call.b.cols = 0;
  const double elements = static_cast<double>(call.c.rows * call.c.cols);
  if (is_examined(current_mode(), std::max(weight(call), 2 * elements))) shared_gpu::examine(task);
  const cpu::ThreadLimit limit(thread_limit_of(call));
  through_host(task, cpu::scale_output);
}

}  // namespace gpublas::route
