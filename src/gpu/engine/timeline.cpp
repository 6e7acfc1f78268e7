#include "gpu/engine/timeline.h"

#include <algorithm>

namespace gpublas::gpu {

bool Timeline::admit(Queue queue, const After& after) {
  Progress& own = queues_[ordinal(queue)];
  const auto queued = [&](Queue other) { return after[ordinal(other)] <= queues_[ordinal(other)].step_ends.size(); };
  if (!std::ranges::all_of(kQueues, queued) || !passed(queue, own.issued + 1 - kEventsPerQueue)) return false;
  for (const Queue other : kQueues) {
    if (after[ordinal(other)] == 0) continue;
    const Progress& theirs = queues_[ordinal(other)];
    const Ticket needed = theirs.step_ends[after[ordinal(other)] - 1];
    Ticket& awaited = own.awaited[ordinal(other)];
    // A complete ticket's event may have been reused for later work.
    if (needed <= std::max(awaited, theirs.complete)) continue;
    device_.wait(queue, event(other, needed));
    awaited = needed;
  }
  return true;
}

Timeline::Ticket Timeline::mark(Queue queue, bool ends_step) {
  Progress& own = queues_[ordinal(queue)];
  device_.record(event(queue, ++own.issued));
  if (ends_step) own.step_ends.push_back(own.issued);
  return own.issued;
}

bool Timeline::passed(Queue queue, Ticket ticket) {
  Progress& own = queues_[ordinal(queue)];
  while (own.complete < ticket && device_.reached(event(queue, own.complete + 1))) ++own.complete;
  return own.complete >= ticket;
}

}  // namespace gpublas::gpu
