// The routines that add a product to their output: gemm, gemmtr, symm, hemm, the rank-k updates, gemv, symv and ger.
#include "gpu/planners/planner.h"
#include "gpu/planners/product_layout.h"
#include "gpu/planners/product_order.h"

namespace gpublas::gpu {
namespace {

class ProductSchedule final : public Schedule {
 public:
  ProductSchedule(const Task& task, const Layout& layout, const Resources& resources)
      : Schedule(task, layout), jobs_(order_product(task, layout, resources)), spill_(spill(task, resources)) {}

  [[nodiscard]] Index jobs() const override { return std::ssize(jobs_); }
  [[nodiscard]] Region output_of(Index job) const override { return jobs_[job].block; }

  void write(Index job, PlanBuilder& builder) const override {
    const auto& [block, slice_ends] = jobs_[job];
    Call call = task_.call;
    builder.open_output(block);
    if (loads_output(call)) {
      builder.load_output(block);
    } else if (task_.travels(Role::c)) {
      call.beta = Scalar();
    }
    Range terms;
    for (const Index end : slice_ends) {
      terms = {terms.end, end};
      if (call.routine == Routine::gemmtr) {
        // Its pieces are many and small, and would each send their own part of these.
        builder.fetch({Role::a, stored(call.op_a, block.rows, terms)});
        builder.fetch({Role::b, stored(call.op_b, terms, block.cols)});
      }
      for_each_product_piece(call, block, terms, spill_, [&builder](const Piece& piece) { builder.launch(piece); });
      call.beta = Scalar::one(call.precision);
    }
    builder.store_output(block);
  }

  void compute(const Region& region, Fallback fallback) const override {
    for_each_product_piece(task_.call, region, {0, task_.call.depth()}, 0,
                           [this, fallback](const Piece& piece) { fallback(in_place(task_.call, piece)); });
  }

 private:
  // Up to about six tiles across, gemm on a whole square is faster than syrk on half of it. The other half is never
  // downloaded; but in the caller's own GPU memory it must not be written.
  static Index spill(const Task& task, const Resources& resources) {
    if (task.travels(Role::c)) return 6 * resources.grain.tile_edge;
    return task.call.routine == Routine::gemmtr ? 1 : 0;
  }

  std::vector<ProductJob> jobs_;
  Index spill_;
};

}  // namespace

const Planner kProductPlanner{product_layout, make_schedule<ProductSchedule>};

}  // namespace gpublas::gpu
