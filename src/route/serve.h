// The steps that every routed call takes, of the BLAS or of LAPACK: place it, run it, learn from it, count it and log
// it.
#pragma once

#include "core/stopwatch.h"
#include "cpu/parallel.h"
#include "route/crowd.h"
#include "route/log/call_log.h"
#include "route/placement.h"
#include "route/shortcut.h"

namespace gpublas::route {

// `run` may change the placement that it is given. It returns a Served, with no calls if it has counted them itself.
void serve(auto& task, double total_weight, auto run) {
  update_shortcuts();
  const cpu::ThreadLimit limit(thread_limit_of(task.call.host));
  task.threads = cpu::most_threads();
  const InsideCall inside;
  const Stopwatch whole;
  const crowd::Member member(total_weight >= kSmallCall);
  Placement placement = place(task, total_weight);
  const Stopwatch work;
  Served served = [&] {
    const crowd::GpuWork queued(chooses_gpu(placement.reason) ? placement.gpu_occupancy : 0);
    return run(placement);
  }();
  learn(placement, served.result, work.seconds());
  if (served.calls == 0) return;
  count(served.place, served.calls);
  if (!watches_calls()) return;
  served.seconds = whole.seconds();
  log_call(task.call, served);
}

}  // namespace gpublas::route
