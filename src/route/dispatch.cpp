#include "route/dispatch.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/stopwatch.h"
#include "cpu/builtin.h"
#include "cpu/parallel.h"
#include "gpu/exceptions/exception_finder.h"
#include "route/serve.h"
#include "route/through_cpu_memory.h"

namespace gpublas::route {
namespace {

// cuBLAS takes subnormal numbers for zeros in a norm. Above this size they could not have mattered.
bool may_have_lost_subnormals(const Call& call) {
  return call.routine == Routine::nrm2 && with_type(call.precision, [&]<class T>(T) {
           using Limits = std::numeric_limits<Real<T>>;
           const Real<T> most_lost = Limits::min() * std::sqrt(static_cast<Real<T>>(call.a.cols));
           return std::isless(call.c.at<Real<T>>(0, 0), most_lost / Limits::epsilon());
         });
}

Place run_from_anywhere(const gpu::Task& task, Replay* replay) {
  if (!task.has(gpu::Memory::device)) return run_on_cpu(task.call, replay);
  through_cpu_memory(task, [](const Call& call) { run_on_cpu(call); });
  return cpu_place(task.call);
}

// A batch that the GPU does not take, and that cannot be replayed, is left to `batch_on_cpu`, which counts and logs its
// products.
Served run_as_placed(gpu::Task& task, const Placement& placement, Replay* replay, auto batch_on_cpu) {
  shared_gpu::Result result{placement.reason};
  if (chooses_gpu(placement.reason)) {
    gpu::ExceptionFinder exceptions(task);
    if (gpu::ExceptionFinder::suits(task)) task.exceptions = &exceptions;
    result = shared_gpu::offer(task, placement.reason, placement.stakes());
    const bool on_gpu = chooses_gpu(result.reason), is_done = on_gpu || result.reason == Reason::gpu_failed;
    if (on_gpu && may_have_lost_subnormals(task.call)) through_cpu_memory(task, cpu::run);
    if (std::exchange(task.exceptions, nullptr) != nullptr && is_done) exceptions.raise();
    if (is_done) return {task.count, on_gpu ? Place::gpu : cpu_place(task.call), result};
  }
  if (task.count == 1) return {1, run_from_anywhere(task, replay), result};
  if (replay == nullptr || task.has(gpu::Memory::device)) {
    batch_on_cpu();
    return {0, Place::host, result};
  }
  insist_on_replay(task.call, *replay);
  return {task.count, Place::host, result};
}

void run_task(gpu::Task& task, double total_weight, Replay* replay, auto batch_on_cpu) {
  serve(task, total_weight,
        [&](const Placement& placement) { return run_as_placed(task, placement, replay, batch_on_cpu); });
}

void run_one(const Call& call, double total_weight, Replay* replay = nullptr) {
  gpu::Task task{call};
  run_task(task, total_weight, replay, [] {});
}

// Our own work around a small call would swamp the host's.
class TimedReplay final : public Replay {
 public:
  explicit TimedReplay(Replay* replay) : replay_(replay) {}
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void run() override { seconds_ = seconds_of(std::ref(*replay_)); }

  Replay* replay_;
  double seconds_ = 0;
};

void run_sampled(const Call& call, Replay* replay) {
  if (cpu_place(call) == Place::host && goes_untimed(call.routine, call.precision, weight(call)))
    return count(run_on_cpu(call, replay));
  TimedReplay timed(replay);
  Place place{};
  const double seconds = seconds_of([&] { place = run_on_cpu(call, replay != nullptr ? &timed : nullptr); });
  count(place);
  log_sample(call.head(), Sizes(call), weight(call), place, timed.is_done() ? timed.seconds() : seconds);
}

// Small products share the threads among them. They run on the built-in kernels, since not every host BLAS may be
// called from several threads at once.
void run_products_on_cpu(const gpu::Task& batch) {
  const bool small = weight(batch.call) < kSmallCall && path_of(batch.call, weight(batch.call)).is_unrouted &&
                     !settings().reproducible;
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
  if (host::is_searching() || is_nested_call(call.head())) {
    run_on_cpu(call, replay);
    return;
  }
  const Path path = path_of(call, weight(call));
  if (path.is_unrouted) return count(run_on_cpu(call, replay));
  path.is_sampled ? run_sampled(call, replay) : run_one(call, path.weight, replay);
}

bool replay_unrouted(const Call& first, Index calls, double total_weight, Replay* replay) {
  const Mode mode = current_mode();
  const bool examined = is_examined(mode, total_weight);
  if (replay == nullptr || must_inspect() || (examined && shared_gpu::why_unusable() == nullptr)) return false;
  const InsideCall inside;
  const Stopwatch watch;
  insist_on_replay(first, *replay);
  count(Place::host, calls);
  const Reason reason = examined ? Reason::no_gpu : mode == Mode::cpu ? Reason::mode_cpu : Reason::small;
  if (watches_calls()) log_call(first, {calls, Place::host, {reason}, watch.seconds()});
  return true;
}

void dispatch_batch(Index count, const std::function<Call(Index)>& call_at, Replay* replay) {
  if (count == 0) return;
  gpu::Task batch{.call = call_at(0), .count = count, .call_at = &call_at};
  const double total_weight = inspect(batch.call, weight(batch.call) * static_cast<double>(count)).weight;
  for (Index i = 1; i < count && shared_gpu::has_promises(); ++i) shared_gpu::note_write(call_at(i).c);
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
  if (is_examined(current_mode(), path_of(task.call, std::max(weight(call), 2 * elements)).weight))
    shared_gpu::examine(task);
  const cpu::ThreadLimit limit(thread_limit_of(call.host));
  through_cpu_memory(task, cpu::scale_output);
}

}  // namespace gpublas::route
