#include "gpu/engine/crew.h"

#include <algorithm>
#include <optional>

namespace gpublas::gpu {
namespace {

Merge merge_for(const Call& call) {
  return {call.precision, loads_output(call) ? Scalar() : call.beta, has_real_diagonal(call.routine)};
}

}  // namespace

Crew::Member::Member(Station& own, const Schedule& schedule, WorkerPool& pool, const FreshOutput& fresh)
    : station(own),
      stage(schedule.task(), schedule.layout(), own.grain(), own.memory(), own.resident(schedule.task())),
      pipeline(own, pool, stage.plan(), merge_for(schedule.task().call), traffic(schedule.task(), schedule.layout()),
               &fresh) {}

Crew::Crew(const Schedule& schedule, WorkerPool& pool, const std::vector<Station*>& stations)
    : fresh_(schedule.task(), pool), schedule_(schedule), pool_(pool) {
  for (Station* station : stations) members_.emplace_back(*station, schedule, pool, fresh_);
}

void Crew::run() {
  try {
    drive();
  } catch (...) {
    for (Member& member : members_) member.pipeline.finish_copies();
    throw;
  }
}

void Crew::drive() {
  const auto is_done = [](const Member& member) { return member.pipeline.finished(); };
  std::optional<Entered> entered;
  while (next_job_ < schedule_.jobs() || !std::ranges::all_of(members_, is_done)) {
    bool progress = false;
    for (Member& member : members_) {
      if (!entered || members_.size() > 1) entered.emplace(member.station.device());
      progress |= advance(member);
    }
    if (progress) continue;
    fresh_.advance();
    pass_time(pool_);
  }
}

// Among several, a device holds two jobs at most: one to compute while the other arrives.
bool Crew::is_ready(Member& member) const {
  if (schedule_.is_sequential()) return member.pipeline.finished();
  return member.pipeline.has_begun_all_uploads() &&
         (members_.size() == 1 || member.pipeline.is_idle(member.stage.queue()));
}

bool Crew::advance(Member& member) {
  const bool takes_job = next_job_ < schedule_.jobs() && is_ready(member);
  if (takes_job) {
    schedule_.write(next_job_, member.stage);
    member.stage.end_job();
    member.downloads = member.stage.plan().downloads().size();
    ++next_job_;
  }
  return member.pipeline.advance() || takes_job;
}

// Redoing the whole call would apply beta, or a triangle, twice to what has been written.
bool Crew::finish_on_cpu(Fallback fallback) {
  const Task& task = schedule_.task();
  const auto compute = [&](const Region& region) { schedule_.compute(region, fallback); };
  if (std::ranges::any_of(kRoles, [&](Role role) { return task.call.writes(role) && task.is_resident(role); })) {
    if (next_job_ > 0 && reads_output(task.call)) return false;
    next_job_ = 0;
  } else {
    for (Member& member : members_) member.pipeline.for_each_unwritten(member.downloads, compute);
  }
  for (; next_job_ < schedule_.jobs(); ++next_job_) compute(schedule_.output_of(next_job_));
  return true;
}

}  // namespace gpublas::gpu
