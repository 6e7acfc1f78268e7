// The progress of one plan through the device's queues, tracked with a fixed set of events.
#pragma once

#include <vector>

#include "gpu/device.h"
#include "gpu/plan/plan.h"

namespace gpublas::gpu {

class Timeline {
 public:
  // How many events a queue had been given; passed once they are all reached.
  using Ticket = Index;

  // With `is_one_queue`, all of the plan's queues are one on the device. Nothing overlaps then, but a small call takes
  // half the device calls.
  Timeline(Device& device, bool is_one_queue) : device_(device), is_one_queue_(is_one_queue) {}

  [[nodiscard]] Queue on_device(Queue queue) const { return is_one_queue_ ? Queue::compute : queue; }
  // Whether `queue` can take an operation now: it has an event to spare, and all that the operation follows has
  // been queued. If so, the queue is told to wait for that.
  bool admit(Queue queue, const After& after);
  // Follows each queued operation.
  Ticket mark(Queue queue, bool ends_step);
  bool passed(Queue queue, Ticket ticket);

  // Whether the queue's first `steps` steps are complete; and the same without asking the device.
  bool has_completed(Queue queue, std::size_t steps);
  [[nodiscard]] bool is_known_complete(Queue queue, std::size_t steps) const;

 private:
  struct Progress {
    Ticket issued = 0;
    Ticket complete = 0;
    PerQueue<Ticket> awaited{};
  };

  [[nodiscard]] Event event(Queue queue, Ticket ticket) const {
    return {on_device(queue), static_cast<int>(ticket % kEventsPerQueue), is_one_queue_};
  }
  Progress& progress_of(Queue queue) { return progress_[ordinal(on_device(queue))]; }

  Device& device_;
  bool is_one_queue_;
  PerQueue<Progress> progress_;
  PerQueue<std::vector<Ticket>> step_ends_;
};

}  // namespace gpublas::gpu
