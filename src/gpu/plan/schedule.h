// A task as jobs. They are independent, and any device can take any.
#pragma once

#include "gpu/plan/layout.h"
#include "gpu/plan/plan_builder.h"

namespace gpublas::gpu {

class Schedule {
 public:
  Schedule(const Task& task, const Layout& layout) : task_(task), layout_(layout) {}
  virtual ~Schedule() = default;

  // What the jobs work on. A reduction's output is here its partial results.
  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  [[nodiscard]] virtual Index jobs() const = 0;
  [[nodiscard]] virtual Region output_of(Index job) const = 0;
  virtual void write(Index job, PlanBuilder& builder) const = 0;

  // Computes any region of the output on the CPU. Within a job, regions come in the order of its downloads.
  virtual void compute(const Region& region, Fallback fallback) const = 0;
  virtual void compute_job(Index job, Fallback fallback) const { compute(output_of(job), fallback); }
  // Follows the last job.
  virtual void conclude() const {}

 protected:
  Task task_;
  Layout layout_;
};

}  // namespace gpublas::gpu
