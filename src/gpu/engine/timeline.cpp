#include "gpu/engine/timeline.h"

#include <algorithm>

namespace gpublas::gpu {

bool Timeline::admit(Queue queue, const After& after) {
  Progress& own = progress_of(queue);
  const auto queued = [&](Queue other) { return after[ordinal(other)] <= step_ends_[ordinal(other)].size(); };
  if (!std::ranges::all_of(kQueues, queued) || !passed(queue, own.issued + 1 - kEventsPerQueue)) return false;
  for (const Queue other : kQueues) {
    if (is_one_queue_ || after[ordinal(other)] == 0) continue;
    const Ticket needed = step_ends_[ordinal(other)][after[ordinal(other)] - 1];
    Ticket& awaited = own.awaited[ordinal(other)];
    // A complete ticket's event may have been reused for later work.
    if (needed <= std::max(awaited, progress_of(other).complete)) continue;
    device_.wait(queue, event(other, needed));
    awaited = needed;
  }
  return true;
}

// In one queue, a kernel shares the event of the transfer that follows it.
Timeline::Ticket Timeline::mark(Queue queue, bool ends_step) {
  Progress& own = progress_of(queue);
  const Ticket ticket = own.issued + 1;
  if (!is_one_queue_ || queue == Queue::upload || queue == Queue::download) device_.record(event(queue, ++own.issued));
  if (ends_step) step_ends_[ordinal(queue)].push_back(ticket);
  return ticket;
}

bool Timeline::passed(Queue queue, Ticket ticket) {
  Progress& own = progress_of(queue);
  if (ticket > own.issued) device_.record(event(queue, ++own.issued));
  while (own.complete < ticket && device_.reached(event(queue, own.complete + 1))) ++own.complete;
  return own.complete >= ticket;
}

bool Timeline::has_completed(Queue queue, std::size_t steps) {
  const std::vector<Ticket>& ends = step_ends_[ordinal(queue)];
  return steps == 0 || (steps <= ends.size() && passed(queue, ends[steps - 1]));
}

bool Timeline::is_known_complete(Queue queue, std::size_t steps) const {
  const std::vector<Ticket>& ends = step_ends_[ordinal(queue)];
  return steps == 0 || (steps <= ends.size() && progress_[ordinal(on_device(queue))].complete >= ends[steps - 1]);
}

}  // namespace gpublas::gpu
