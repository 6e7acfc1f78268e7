#include "route/dispatch.h"

#include <limits>

#include "core/settings.h"
#include "core/stopwatch.h"
#include "route/call_log.h"
#include "route/router.h"
#include "route/shared_gpu.h"

namespace gpublas::route {
namespace {

Router& router() {
  // Found first, and outside the static's lock: the search for the host takes the loader's lock.
  const host::HostBlas& blas = host::host_blas();
  static Router router(estimate_cpu_rates(blas));
  return router;
}

Reason decide(const Call& call, Mode mode) {
  if (mode == Mode::cpu) return Reason::mode_cpu;
  if (mode == Mode::automatic && call.multiply_adds() < kSmallCall) return Reason::small;
  if (!gpu::has_gpu_path(call)) return Reason::no_gpu_path;
  if (shared_gpu::why_unusable() != nullptr) return Reason::no_gpu;
  if (mode == Mode::gpu) return Reason::mode_gpu;
  return router().decide(call, shared_gpu::resources(), shared_gpu::started());
}

void open_shortcut(const Settings& chosen) {
  if (chosen.log != LogLevel::off || chosen.mode == Mode::gpu || detail::shortcut_below > 0) return;
  detail::shortcut_below = chosen.mode == Mode::cpu ? std::numeric_limits<double>::max() : kSmallCall;
}

}  // namespace

void detail::route_and_run(const Call& call) {
  // A library that is being tried as the host has called us. That is not the program's call.
  if (host::is_searching()) {
    run_on_cpu(call);
    return;
  }
  const Settings& chosen = settings();
  const Stopwatch watch;
  Reason reason = decide(call, chosen.mode);
  Place place = Place::gpu;
  if (!chooses_gpu(reason)) {
    place = run_on_cpu(call);
  } else if (const std::optional<Reason> refusal = shared_gpu::run(call)) {
    reason = *refusal;
    place = cpu_place(call);
  }
  count(place);
  if (chosen.log != LogLevel::off) log_call(call, place, reason, watch.seconds());
  open_shortcut(chosen);
}

}  // namespace gpublas::route
