// Runs a schedule on one or more devices, each taking the next job as it becomes free. One thread drives them all: the
// CPU's memory bandwidth runs out long before that thread does.
#pragma once

#include <deque>
#include <vector>

#include "gpu/engine/device_state.h"
#include "gpu/engine/pipeline.h"
#include "gpu/plan/schedule.h"

namespace gpublas::gpu {

class JobRunner {
 public:
  // Each device must hold the memory that the layout needs. Throws std::bad_alloc if one cannot load our kernels.
  JobRunner(const Schedule& schedule, WorkerPool& pool, const std::vector<DeviceState*>& states);

  // After a throw, the devices may still be at work on the caller's memory.
  void run();

  // After a failure, once the devices are at rest. False if the old output is needed, but lay on a device that may
  // have changed it.
  [[nodiscard]] bool finish_on_cpu(Fallback fallback);

 private:
  struct Participant {
    Participant(DeviceState& own, const Schedule& schedule, WorkerPool& pool, const FreshOutput& fresh);

    DeviceState& state;
    PlanBuilder builder;
    Pipeline pipeline;
    std::size_t downloads = 0;  // of the jobs that it has taken in full
  };

  void drive();
  bool is_ready(Participant& participant) const;
  bool advance(Participant& participant);

  FreshOutput fresh_;
  const Schedule& schedule_;
  WorkerPool& pool_;
  std::deque<Participant> participants_;
  Index next_job_ = 0;
};

}  // namespace gpublas::gpu
