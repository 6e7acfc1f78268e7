#include <algorithm>

#include "gpu/planners/gemm_layout.h"
#include "gpu/planners/gemm_schedule.h"
#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

// A or B, seen as lines (rows of op(A), columns of op(B)) of k terms each.
class Input {
 public:
  Input(Plan& plan, const Matrix& host, bool lines_are_columns, bool stays, Index slot_lines, Index slot_terms)
      : plan_(plan), host_(host), op_(lines_are_columns ? Op::transpose : Op::none) {
    if (stays) {
      whole_ = plan.reserve(host.rows, host.cols, host.element_size);
    } else {
      const Region slot = stored(op_, {0, slot_lines}, {0, slot_terms});
      slots_.emplace(plan, GemmLayout::kInputSlots, slot.rows.size(), slot.cols.size(), host.element_size);
    }
  }

  // Uploads whatever part of the panel is not on the device.
  Tile fetch(Range lines, Range terms) {
    const Region panel = stored(op_, lines, terms);
    if (slots_) {
      const Tile tile = slots_->next(panel.rows.size(), panel.cols.size());
      plan_.upload(host_.block(panel), tile);
      return tile;
    }
    if (lines.end > lines_sent_) {
      const Region missing = stored(op_, {std::max(lines.begin, lines_sent_), lines.end}, terms);
      plan_.upload(host_.block(missing), whole_.block(missing));
      if (terms.end == (transposes(op_) ? host_.rows : host_.cols)) lines_sent_ = lines.end;
    }
    return whole_.block(panel);
  }

 private:
  Plan& plan_;
  Matrix host_;
  Op op_;
  Tile whole_;
  Index lines_sent_ = 0;
  std::optional<Slots> slots_;
};

}  // namespace

std::optional<Plan> plan_gemm(const Call& call, const Resources& resources) {
  const std::optional<GemmLayout> layout = choose_layout(call, resources);
  if (!layout) return std::nullopt;
  Plan plan(call.c, call.precision, call.beta);
  Input a(plan, call.a, transposes(call.op_a), layout->a_stays, layout->block_rows, layout->slice);
  Input b(plan, call.b, !transposes(call.op_b), layout->b_stays, layout->block_cols, layout->slice);
  Slots c(plan, layout->c_stays ? 1 : GemmLayout::kOutputSlots, layout->block_rows, layout->block_cols,
          call.c.element_size);

  Queue queue = Queue::compute;
  for (const auto& [block, slice_ends] : schedule_gemm(call, *layout, resources)) {
    const Tile sum =
        layout->c_stays ? c.next(call.c.rows, call.c.cols).block(block) : c.next(block.rows.size(), block.cols.size());
    Call kernel = call;
    kernel.beta = Scalar();
    Range terms;
    for (const Index end : slice_ends) {
      terms = {terms.end, end};
      const Tile a_panel = a.fetch(block.rows, terms);
      const Tile b_panel = b.fetch(block.cols, terms);
      plan.launch(queue, kernel, a_panel, b_panel, sum);
      kernel.beta = Scalar::one(call.precision);
    }
    plan.download(sum, block);
    queue = queue == Queue::compute ? Queue::second_compute : Queue::compute;
  }
  return plan;
}

}  // namespace gpublas::gpu
