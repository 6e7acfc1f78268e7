#include "route/shared_gpu/offer.h"

#include <cmath>

#include "core/counters.h"
#include "core/message.h"
#include "gpu/trace_range.h"
#include "host/idle_threads.h"
#include "host/openmp_team.h"
#include "route/crowd.h"
#include "route/on_cpu.h"
#include "route/shared_gpu/memory.h"
#include "route/shared_gpu/reuse.h"
#include "route/through_cpu_memory.h"
#include "service/client.h"
#include "solvers/solve.h"

namespace gpublas::route::shared_gpu {
namespace {

std::size_t kind_of_use(const CallHead& call, std::size_t options, double flops) {
  const std::size_t routine = (ordinal(call.routine) * kPrecisions + ordinal(call.precision)) * 16 + options;
  return routine * 64 + static_cast<std::size_t>(std::ilogb(flops + 1));
}

void note_failure(const CallHead& call, const gpu::DeviceError& cause, bool output_lost) {
  Counters::add(GPUBLAS_GPU_FAILURES);
  if (output_lost) {
    print_line("%s: the GPU failed (%s) while updating an array in its own memory; the output is undefined",
               routine_name(call.routine, call.precision), cause.what());
  } else {
    warn_about_gpu("the GPU failed (%s); the call was finished on the CPU", cause.what());
  }
}

void on_cpu(const Call& part) {
  host::OpenMpTeam::dismiss();
  run_on_cpu(part);
}

void on_cpu_from_anywhere(const Call& part) {
  gpu::Task task{part};
  gpu::examine(task);
  through_cpu_memory(task, on_cpu);
}

Reason reason_for(gpu::Outcome::Kind kind, Reason why) {
  using enum gpu::Outcome::Kind;
  switch (kind) {
    case done: return why;
    case no_memory: return Reason::no_gpu_memory;
    case elsewhere: return Reason::out_of_reach;
    case declined: return Reason::declined;
    case rejected: return Reason::rejected;
    case failed:
    case lost: break;
  }
  return Reason::gpu_failed;
}

Reason why_no_lease() {
  if (why_unusable() != nullptr) return Reason::no_gpu;
  return is_ready() ? Reason::gpu_busy : Reason::starting;
}

double staged_bytes(const solvers::Task& task) { return task.traffic.staged; }
double staged_bytes(const gpu::Task& task) { return gpu::traffic(task, {}).staged; }

// What a task is likely to need of the memory that the process may take.
double memory_share(double bytes) { return bytes / static_cast<double>(std::max<Index>(resources().memory, 1)); }

double memory_share(const gpu::Task& task) {
  const auto [up, down, staged] = gpu::traffic(task, {});
  return memory_share(up + down);
}

double memory_share(const solvers::Task& task) {
  // For a solver's steps and checks.
  constexpr double kCopies = 6;
  return memory_share(kCopies * task.device_bytes);
}

// `run` takes the task and the executor, and returns a gpu::Outcome.
Result run_under_lease(auto task, std::size_t options, Reason why, Stakes stakes, auto run) {
  const CallHead call = task.call.head();
  const crowd::AtGpu at_gpu;
  if (needs_own_cuda(task)) leave_service();
  Claim claim{stakes.patience, memory_share(task)};
  if (task.shares_gpu_memory()) claim.channel = 0;
  host::OpenMpTeam team;
  const Lease gpus(claim, kind_of_use(call, options, task.flops()));
  if (!gpus) return {why_no_lease()};
  const int callers = settings().reproducible ? 1 : crowd::size();
  if (uses_service()) task.threads = std::min(task.threads, service::share_for_copying());
  if (!settings().reproducible) task.threads = crowd::copying_threads(task.threads);
  // Pool workers and MPI ranks are a crowd too.
  const bool is_alone = callers == 1 && (settings().reproducible || !uses_service() || service::share_of_cpus() > 1);
  if constexpr (requires { task.is_in_crowd; }) task.is_in_crowd = !is_alone && task.threads == 1;
  gpus->spare_a_core(is_alone && team.size() == 1);
  const bool copies_much = staged_bytes(task) > gpu::kBytesThatWake;
  const host::IdleThreadsAsleep asleep(copies_much ? task.threads + callers - 1 : 1);
  const gpu::TraceRange range(routine_name(call.routine, call.precision));
  const Index up = Counters::of_this_thread(GPUBLAS_BYTES_UPLOADED);
  const Index down = Counters::of_this_thread(GPUBLAS_BYTES_DOWNLOADED);
  const Index emulated = Counters::of_this_thread(GPUBLAS_EMULATED_KERNELS);
  gpus->use_threads(task.threads);
  if (copies_much && callers == 1 && task.threads > 1) team.serve(gpus->pool());
  const HeldCopies copies(gpus, task, stakes.gain);
  gpu::Outcome outcome = run(task, *gpus);
  if (outcome.kind == gpu::Outcome::Kind::no_memory && release_memory_of_idle_channels()) outcome = run(task, *gpus);
  if (outcome.kind == gpu::Outcome::Kind::no_memory && release_reused_copies(gpus)) outcome = run(task, *gpus);
  if (outcome.kind == gpu::Outcome::Kind::no_memory) {
    // A solver that overwrites an input needs room for it beside the copy.
    gpus->let_go_of_copies();
    if (release_reused_copies(gpus)) outcome = run(task, *gpus);
  }
  const auto& [kind, cause] = outcome;
  if (cause) note_failure(call, *cause, kind == gpu::Outcome::Kind::lost);
  gpus.note_outcome(cause);
  watch_working_memory(gpus);
  return {reason_for(kind, why), Counters::of_this_thread(GPUBLAS_BYTES_UPLOADED) - up,
          Counters::of_this_thread(GPUBLAS_BYTES_DOWNLOADED) - down,
          Counters::of_this_thread(GPUBLAS_EMULATED_KERNELS) > emulated, copies.made_copy()};
}

}  // namespace

gpu::Resources typical_resources() {
  constexpr Index kTypicalMemory = Index{16} << 30;
  return {.rates = {},
          .grain = {},
          .threads = settings().reproducible ? gpu::kTypicalThreads : configured_threads(),
          .memory = settings().gpu_memory.bytes_of(kTypicalMemory)};
}

gpu::Resources resources() {
  const gpu::Executor* known = started_executor();
  return known != nullptr ? known->resources() : typical_resources();
}

Result offer(const gpu::Task& task, Reason why, Stakes stakes) {
  const gpu::Fallback fallback = task.has(gpu::Memory::device) ? on_cpu_from_anywhere : on_cpu;
  return run_under_lease(task, ordinal(task.call.op_a) * 4 + ordinal(task.call.op_b), why, stakes,
                         [&](const gpu::Task& own, gpu::Executor& gpus) { return gpus.run(own, fallback); });
}

Result offer(const solvers::Task& task, Reason why, Stakes stakes) {
  solvers::Report checks;
  Result result = run_under_lease(
      task, 0, why, stakes, [&](const solvers::Task& own, gpu::Executor& gpus) { return solve(gpus, own, checks); });
  if (result.reason == Reason::declined && checks.has_rejections()) result.reason = Reason::rejected;
  result.checks = checks;
  return result;
}

}  // namespace gpublas::route::shared_gpu
