// The progress of one plan through the device's queues, tracked with a fixed set of events.
#pragma once

#include <vector>

#include "gpu/device.h"
#include "gpu/plan/plan.h"

namespace gpublas::gpu {

class Timeline {
 public:
  // How many operations a queue had been given; passed once they are all complete.
  using Ticket = Index;

  explicit Timeline(Device& device) : device_(device) {}

  // Whether `queue` can take an operation now: it has an event to spare, and all that the operation follows has
  // been queued. If so, the queue is told to wait for that.
  bool admit(Queue queue, const After& after);
  // Follows each queued operation.
  Ticket mark(Queue queue, bool ends_step);
  bool passed(Queue queue, Ticket ticket);
  // The same without asking the device.
  [[nodiscard]] bool known_passed(Queue queue, Ticket ticket) const {
    return queues_[ordinal(queue)].complete >= ticket;
  }

 private:
  struct Progress {
    Ticket issued = 0;
    Ticket complete = 0;
    PerQueue<Ticket> awaited{};
    std::vector<Ticket> step_ends;
  };

  static Event event(Queue queue, Ticket ticket) { return {queue, static_cast<int>(ticket % kEventsPerQueue)}; }

  Device& device_;
  PerQueue<Progress> queues_;
};

}  // namespace gpublas::gpu
