#include "route/dispatch.h"

#include <algorithm>
#include <limits>

#include "core/settings.h"
#include "core/stopwatch.h"
#include "gpu/planners/schedule.h"
#include "route/call_log.h"
#include "route/router.h"
#include "route/shared_gpu.h"
#include "route/through_host.h"

namespace gpublas::route {
namespace {

Router& router() {
  // Found first, and outside the static's lock: the search for the host takes the loader's lock.
  const host::HostBlas& blas = host::host_blas();
  static Router router(estimate_cpu_rates(blas));
  return router;
}

bool is_examined(double multiply_adds) {
  return settings().mode == Mode::gpu || (settings().mode == Mode::automatic && multiply_adds >= kSmallCall);
}

// `multiply_adds` is the whole batch's, if the task is a part of one.
Reason decide(gpu::Task& task, double multiply_adds) {
  const Mode mode = settings().mode;
  if (!is_examined(multiply_adds)) return mode == Mode::cpu ? Reason::mode_cpu : Reason::small;
  shared_gpu::examine(task);
  if (gpu::planner_for(task) == nullptr) return Reason::no_gpu_path;
  if (shared_gpu::why_unusable() != nullptr) return Reason::no_gpu;
  if (mode == Mode::gpu) return Reason::mode_gpu;
  if (task.has(gpu::Memory::device)) return Reason::gpu_operand;
  return router().decide(task, shared_gpu::resources(), shared_gpu::started());
}

void open_shortcut(const Settings& chosen) {
  if (chosen.log != LogLevel::off || chosen.mode == Mode::gpu || detail::shortcut_below > 0) return;
  detail::shortcut_below = chosen.mode == Mode::cpu ? std::numeric_limits<double>::max() : kSmallCall;
}

// False if it is a batch that has to be run product by product.
bool try_task(gpu::Task& task, double multiply_adds) {
  const Stopwatch watch;
  Reason reason = decide(task, multiply_adds);
  if (chooses_gpu(reason)) reason = shared_gpu::offer(task).value_or(reason);
  if (!chooses_gpu(reason) && reason != Reason::gpu_failed) {
    if (task.count > 1) return false;
    through_host(task, [](const Call& call) { run_on_cpu(call); });
  }
  const Place place = chooses_gpu(reason) ? Place::gpu : cpu_place(task.call);
  detail::count(place, task.count);
  if (settings().log != LogLevel::off) log_call(task.call, task.count, place, reason, watch.seconds());
  open_shortcut(settings());
  return true;
}

}  // namespace

void detail::route_and_run(const Call& call) {
  // A library that is being tried as the host has called us. That is not the program's call.
  if (host::is_searching()) {
    run_on_cpu(call);
    return;
  }
  gpu::Task task{call};
  try_task(task, call.multiply_adds());
}

bool detail::route_batch(Index count, const std::function<Call(Index)>& call_at) {
  gpu::Task batch{.call = call_at(0), .count = count, .call_at = &call_at};
  const double multiply_adds = batch.call.multiply_adds() * static_cast<double>(count);
  if (try_task(batch, multiply_adds)) return true;
  if (!batch.has(gpu::Memory::device)) return false;
  for (Index i = 0; i < count; ++i) {
    gpu::Task one{call_at(i)};
    try_task(one, multiply_adds);
  }
  return true;
}

void scale_output(const Call& call) {
  gpu::Task task{call};
  // The inputs of such a call may be null.
  task.call.a.cols = task.call.b.cols = 0;
  if (is_examined(std::max(call.multiply_adds(), static_cast<double>(call.c.rows * call.c.cols))))
    shared_gpu::examine(task);
  through_host(task, cpu::scale_output);
}

}  // namespace gpublas::route
