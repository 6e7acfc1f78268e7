#include "route/shared_gpu/offer.h"

#include <cmath>

#include "core/counters.h"
#include "core/message.h"
#include "core/stopwatch.h"
#include "gpu/trace_range.h"
#include "host/hush.h"
#include "route/crowd.h"
#include "route/on_cpu.h"
#include "route/shared_gpu/company.h"
#include "route/shared_gpu/memory.h"
#include "route/shared_gpu/reuse.h"
#include "route/through_host.h"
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

void on_cpu(const Call& part) { run_on_cpu(part); }

void on_cpu_from_anywhere(const Call& part) {
  gpu::Task task{part};
  gpu::examine(task);
  through_host(task, on_cpu);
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

// `run` takes the task and the executor, and returns a gpu::Outcome.
Result run_under_lease(auto task, std::size_t options, Reason why, Claim claim, auto run) {
  const CallHead call = task.call.head();
  const Stopwatch watch;
  const crowd::AtGpu at_gpu;
  claim.help = help_with_copying;
  claim.seconds *= std::max(lanes_in_use(), 1);
  if (needs_own_cuda(task)) leave_service();
  const bool was_started = is_ready();
  const Lease gpus(claim, kind_of_use(call, options, task.flops()));
  if (!gpus) return {why_no_lease(), watch.seconds()};
  if (claim.takes_any_lane && was_started) note_wait(watch.seconds());
  const double waited = watch.seconds();
  // Our threads leave other callers their cores.
  if (const int others = crowd::on_cpu(); others > 0) task.threads = std::clamp(own_cpus() - others, 1, task.threads);
  if (uses_service()) task.threads = std::min(task.threads, service::share_for_copying());
  const host::Hush hush(staged_bytes(task) > gpu::kBytesThatWake ? task.threads : 1);
  const gpu::TraceRange range(routine_name(call.routine, call.precision));
  const Index up = Counters::of_this_thread(GPUBLAS_BYTES_UPLOADED);
  const Index down = Counters::of_this_thread(GPUBLAS_BYTES_DOWNLOADED);
  const Index emulated = Counters::of_this_thread(GPUBLAS_EMULATED_KERNELS);
  gpus->use_threads(task.threads);
  const Vouching vouching(gpus, task);
  const auto [kind, cause] = run(task, *gpus);
  if (cause) note_failure(call, *cause, kind == gpu::Outcome::Kind::lost);
  gpus.note_outcome(cause);
  watch_working_memory(gpus);
  return {reason_for(kind, why),
          waited,
          lanes_in_use(),
          Counters::of_this_thread(GPUBLAS_BYTES_UPLOADED) - up,
          Counters::of_this_thread(GPUBLAS_BYTES_DOWNLOADED) - down,
          Counters::of_this_thread(GPUBLAS_EMULATED_KERNELS) > emulated};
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

Result offer(const gpu::Task& task, Reason why, const Claim& claim) {
  const gpu::Fallback fallback = task.has(gpu::Memory::device) ? on_cpu_from_anywhere : on_cpu;
  Claim in_lane = claim;
  in_lane.takes_any_lane = fits_any_lane(task);
  return run_under_lease(task, ordinal(task.call.op_a) * 4 + ordinal(task.call.op_b), why, in_lane,
                         [&](const gpu::Task& own, gpu::Executor& gpus) { return gpus.run(own, fallback); });
}

// Solvers keep to the first lane, which alone has the memory for them and a cuSOLVER handle.
Result offer(const solvers::Task& task, Reason why, const Claim& claim) {
  solvers::Report checks;
  Result result = run_under_lease(
      task, 0, why, claim, [&](const solvers::Task& own, gpu::Executor& gpus) { return solve(gpus, own, checks); });
  if (result.reason == Reason::declined && checks.has_rejections()) result.reason = Reason::rejected;
  result.checks = checks;
  return result;
}

}  // namespace gpublas::route::shared_gpu
