// The routines that add a product to their output: gemm, gemmtr, symm, hemm, the rank-k updates, gemv, symv and ger.
#pragma once

#include "gpu/plan/schedule.h"
#include "gpu/planners/product_order.h"

namespace gpublas::gpu {

class ProductSchedule : public Schedule {
 public:
  ProductSchedule(const Task& task, const Layout& layout, const Resources& resources)
      : ProductSchedule(task, task, layout, resources) {}

  [[nodiscard]] Index jobs() const override { return std::ssize(jobs_); }
  [[nodiscard]] Region output_of(Index job) const override { return jobs_[job].block; }
  void write(Index job, PlanBuilder& builder) const override;
  void compute(const Region& region, Fallback fallback) const override;

 protected:
  // `summed` is what the GPU computes of the task.
  ProductSchedule(const Task& task, const Task& summed, const Layout& layout, const Resources& resources);
  // Leaves the job's block open in the builder.
  void sum_block(Index job, PlanBuilder& builder) const;

 private:
  Call summed_;
  std::vector<ProductJob> jobs_;
  Index spill_;
};

}  // namespace gpublas::gpu
