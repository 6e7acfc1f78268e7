#include "gpu/planners/gemm_layout.h"

#include <algorithm>

namespace gpublas::gpu {
namespace {

Index footprint(const Call& call, Op op, Index rows, Index cols) {
  const Region shape = stored(op, {0, rows}, {0, cols});
  return Plan::footprint(shape.rows.size(), shape.cols.size(), call.c.element_size);
}

Index footprint(const Call& call, const Matrix& whole) { return footprint(call, Op::none, whole.rows, whole.cols); }

Index footprint(const Call& call, const GemmLayout& layout) {
  const Index a = footprint(call, call.op_a, layout.block_rows, layout.slice);
  const Index b = footprint(call, call.op_b, layout.slice, layout.block_cols);
  const Index c = footprint(call, Op::none, layout.block_rows, layout.block_cols);
  return (layout.a_stays ? footprint(call, call.a) : GemmLayout::kInputSlots * a) +
         (layout.b_stays ? footprint(call, call.b) : GemmLayout::kInputSlots * b) +
         (layout.c_stays ? c : GemmLayout::kOutputSlots * c);
}

// The next smaller length that cuts `total` into near-equal parts.
Index shrink(Index length, Index total, Index edge) {
  const Index parts = ceil_div(total, length);
  return std::min(round_up(ceil_div(total, parts + 1 + parts / 8), edge), round_up(length, edge) - edge);
}

}  // namespace

std::optional<GemmLayout> choose_layout(const Call& call, const Resources& resources) {
  const Index k = call.depth();
  const Index edge = resources.grain.tile_edge;
  const auto fits = [&](const GemmLayout& layout) { return footprint(call, layout) <= resources.memory; };
  GemmLayout layout{.block_rows = call.c.rows, .block_cols = call.c.cols, .slice = k};
  if (fits(layout)) return layout;

  // A streamed input is sent again for each block of C across it, so most of the memory goes to large blocks.
  layout.a_stays = footprint(call, call.a) <= resources.memory / 4;
  layout.b_stays = footprint(call, call.b) <= resources.memory / 4;
  for (;;) {
    layout.slice = std::min(k, round_up(ceil_div(std::min(layout.block_rows, layout.block_cols), 8), edge));
    if (fits(layout)) break;
    if (std::max(layout.block_rows, layout.block_cols) <= edge) return std::nullopt;
    layout.c_stays = false;
    if (layout.block_cols >= layout.block_rows) {
      layout.block_cols = shrink(layout.block_cols, call.c.cols, edge);
    } else {
      layout.block_rows = shrink(layout.block_rows, call.c.rows, edge);
    }
  }

  // Deeper slices run faster in cuBLAS, but there must be enough of them to overlap with their uploads.
  constexpr Index kFewestSlices = 16;
  for (GemmLayout deeper = layout; (deeper.slice *= 2) <= k / kFewestSlices && fits(deeper);) layout = deeper;
  return layout;
}

std::optional<Workload> workload(const Call& call, const Resources& resources) {
  const auto sent = [](const Matrix& matrix, Index times) {
    return static_cast<double>(matrix.rows * matrix.cols) * static_cast<double>(matrix.element_size * times);
  };
  if (call.routine != Routine::gemm) return Workload{sent(call.a, 1) + sent(call.b, 1) + sent(call.c, 1)};
  const std::optional<GemmLayout> layout = choose_layout(call, resources);
  if (!layout) return std::nullopt;
  const Index down = ceil_div(call.c.rows, layout->block_rows);
  const Index across = ceil_div(call.c.cols, layout->block_cols);
  return Workload{sent(call.a, layout->a_stays ? 1 : across) + sent(call.b, layout->b_stays ? 1 : down),
                  static_cast<double>(down * across) * static_cast<double>(ceil_div(call.depth(), layout->slice))};
}

}  // namespace gpublas::gpu
