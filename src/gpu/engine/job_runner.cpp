#include "gpu/engine/job_runner.h"

#include <algorithm>
#include <new>
#include <optional>

#include "gpu/exceptions/exception_finder.h"

namespace gpublas::gpu {
namespace {

Merge merge_for(const Task& task) {
  // About what a core's own cache holds.
  constexpr Index kCacheBytes = 1 << 20;
  const Call& call = task.call;
  return {call.precision, loads_output(call) ? Scalar() : call.beta, has_real_diagonal(call.routine),
          !reads_output(call), task.is_in_crowd && call.c.bytes() * task.count <= kCacheBytes};
}

}  // namespace

JobRunner::Participant::Participant(DeviceState& own, const Schedule& schedule, WorkerPool& pool,
                                    const FreshOutput& fresh)
    : state(own),
      builder(schedule.task(), schedule.layout(), own.grain(), own.memory(), own.resident(schedule.task())),
      pipeline(own, pool, builder.plan(), merge_for(schedule.task()), traffic(schedule.task(), schedule.layout()),
               &fresh, schedule.task().exceptions, schedule.task().is_in_crowd) {
  if (!schedule.layout().has_own_kernels) return;
  const Entered entered(own.device());
  if (!own.device().load_own_kernels()) throw std::bad_alloc();
}

JobRunner::JobRunner(const Schedule& schedule, WorkerPool& pool, const std::vector<DeviceState*>& states)
    : fresh_(schedule.task(), pool), schedule_(schedule), pool_(pool) {
  for (DeviceState* state : states) participants_.emplace_back(*state, schedule, pool, fresh_);
}

void JobRunner::run() {
  try {
    drive();
  } catch (...) {
    for (Participant& participant : participants_) participant.pipeline.finish_copies();
    throw;
  }
}

void JobRunner::drive() {
  const auto is_done = [](const Participant& participant) { return participant.pipeline.finished(); };
  std::optional<Entered> entered;
  Backoff backoff;
  while (next_job_ < schedule_.jobs() || !std::ranges::all_of(participants_, is_done)) {
    fresh_.keep_ahead();
    bool progress = false;
    for (Participant& participant : participants_) {
      if (!entered || participants_.size() > 1) entered.emplace(participant.state.device());
      progress |= advance(participant);
    }
    if (progress) {
      backoff.reset();
    } else {
      fresh_.advance();
      pass_time(pool_, backoff);
    }
  }
}

// Among several, a device holds two jobs at most: one to compute while the other arrives.
bool JobRunner::is_ready(Participant& participant) const {
  return participant.pipeline.has_begun_all_uploads() &&
         (participants_.size() == 1 || participant.pipeline.is_idle(participant.builder.queue()));
}

bool JobRunner::advance(Participant& participant) {
  const bool takes_job = next_job_ < schedule_.jobs() && is_ready(participant);
  if (takes_job) {
    schedule_.write(next_job_, participant.builder);
    participant.builder.end_job();
    participant.downloads = participant.builder.plan().downloads().size();
    ++next_job_;
  }
  return participant.pipeline.advance() || takes_job;
}

// Redoing the whole call would apply beta, or a triangle, twice to what has been written.
bool JobRunner::finish_on_cpu(Fallback fallback) {
  const Task& task = schedule_.task();
  const bool is_resident = task.updates_gpu_memory();
  if (is_resident && next_job_ > 0 && reads_output(task.call)) return false;
  const auto compute = [&](const Region& region) { schedule_.compute(region, fallback); };
  const auto finish = [&] {
    for (Participant& participant : participants_) {
      if (!is_resident) participant.pipeline.for_each_unwritten(participant.downloads, compute);
    }
    for (Index job = is_resident ? 0 : next_job_; job < schedule_.jobs(); ++job) schedule_.compute_job(job, fallback);
  };
  task.exceptions != nullptr ? task.exceptions->run_noting_flags(finish) : finish();
  return true;
}

}  // namespace gpublas::gpu
