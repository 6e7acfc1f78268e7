// Runs a schedule on one or more devices, each taking the next job as it becomes free. One thread drives them all: the
// host's memory is saturated long before its device calls are.
#pragma once

#include <deque>
#include <vector>

#include "gpu/engine/pipeline.h"
#include "gpu/engine/station.h"
#include "gpu/plan/schedule.h"

namespace gpublas::gpu {

class Crew {
 public:
  // Each station must hold the memory that the layout needs.
  Crew(const Schedule& schedule, WorkerPool& pool, const std::vector<Station*>& stations);

  // After a throw, the devices may still be at work on the caller's memory.
  void run();

  // After a failure, once the devices are at rest. False if the old output is needed, but lay on a device that may
  // have changed it.
  [[nodiscard]] bool finish_on_cpu(Fallback fallback);

 private:
  struct Member {
    Member(Station& own, const Schedule& schedule, WorkerPool& pool, const FreshOutput& fresh);

    Station& station;
    Stage stage;
    Pipeline pipeline;
    std::size_t downloads = 0;  // of the jobs that it has taken in full
  };

  void drive();
  bool is_ready(Member& member) const;
  bool advance(Member& member);

  FreshOutput fresh_;
  const Schedule& schedule_;
  WorkerPool& pool_;
  std::deque<Member> members_;
  Index next_job_ = 0;
};

}  // namespace gpublas::gpu
