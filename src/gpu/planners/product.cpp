#include "gpu/planners/product.h"

#include "gpu/planners/planner.h"
#include "gpu/planners/product_layout.h"

namespace gpublas::gpu {
namespace {

// Up to about six tiles across, gemm on a whole square is faster than syrk on half of it. The other half is never
// downloaded; but in the caller's own GPU memory it must not be written.
Index spill_for(const Task& task, const Resources& resources) {
  if (task.travels(Role::c)) return 6 * resources.grain.tile_edge;
  return task.call.routine == Routine::gemmtr ? 1 : 0;
}

std::optional<Layout> plain_layout(const Task& task, const Resources& resources) {
  return product_layout(task, resources);
}

}  // namespace

ProductSchedule::ProductSchedule(const Task& task, const Task& summed, const Layout& layout, const Resources& resources)
    : Schedule(task, layout),
      summed_(summed.call),
      jobs_(order_product(summed, layout, resources)),
      spill_(spill_for(summed, resources)) {
  if (summed.travels(Role::c) && !loads_output(summed_)) summed_.beta = Scalar();
}

void ProductSchedule::write(Index job, PlanBuilder& builder) const {
  sum_block(job, builder);
  builder.store_output(output_of(job));
}

void ProductSchedule::sum_block(Index job, PlanBuilder& builder) const {
  const auto& [block, slice_ends] = jobs_[job];
  Call call = summed_;
  builder.open_output(block);
  if (loads_output(call)) builder.load_output(block);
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
}

void ProductSchedule::compute(const Region& region, Fallback fallback) const {
  for_each_product_piece(task_.call, region, {0, task_.call.depth()}, 0,
                         [this, fallback](const Piece& piece) { fallback(in_place(task_.call, piece)); });
}

const Planner kProductPlanner{plain_layout, make_schedule<ProductSchedule>};

}  // namespace gpublas::gpu
