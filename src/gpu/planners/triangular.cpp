// trmm, trsm and trsv. A job is a panel of the right-hand sides, which stays on the device while its lines are
// finished block by block. Each block comes down as soon as it is finished.
#include <algorithm>

#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

Index right_hand_sides(const Call& call) { return lines_are_rows(call) ? call.c.cols : call.c.rows; }

// cuBLAS works down a diagonal at the same pace however few the right-hand sides, so panels are few and wide. A product
// can finish nothing until all of its panel has arrived, so it takes more.
Index panel_width(const Task& task, const Resources& resources, int devices) {
  constexpr Index kMostPanels = 32;
  const Call& call = task.call;
  const Index order = call.a.rows;
  const Index sides = right_hand_sides(call);
  const Index edge = resources.grain.tile_edge;
  if (!task.travels(Role::c)) return sides;
  const bool solve = call.routine != Routine::trmm;
  const Index fewest = solve && devices == 1 ? 1 : 2 * Index{devices};
  const Index wanted = std::min(solve ? order : order / 4, ceil_div(sides, fewest));
  const Index least = std::max(4 * edge, resources.grain.step_bytes / call.c.element_size / order);
  return std::min(sides, round_up(even_part(sides, std::max({wanted, least, sides / kMostPanels})), edge));
}

Index block_lines(const Task& task, const Resources& resources, Index width) {
  constexpr Index kMostBlocks = 16;
  const Index order = task.call.a.rows;
  const Index edge = resources.grain.tile_edge;
  const Index per_line = (task.travels(Role::c) ? width : 0) + (task.travels(Role::a) ? order / 2 : 0);
  if (per_line == 0) return order;
  const Index least = std::max(4 * edge, resources.grain.step_bytes / task.call.c.element_size / per_line);
  return std::min(order, round_up(even_part(order, std::max(least, order / kMostBlocks)), edge));
}

// block_rows is the lines in a block, and block_cols the width of a panel, whichever way they lie.
std::optional<Layout> triangular_layout(const Task& task, const Resources& resources) {
  const Index order = task.call.a.rows;
  const Index sides = right_hand_sides(task.call);
  const Index edge = resources.grain.tile_edge;
  Layout layout{.slice = order, .devices = useful_devices(task, resources)};
  Index& lines = layout.block_rows;
  Index& width = layout.block_cols;
  OperandSpace& a = layout.spaces[Role::a];
  OperandSpace& c = layout.spaces[Role::c];
  width = panel_width(task, resources, layout.devices);
  lines = block_lines(task, resources, width);
  a = OperandSpace::whole(task, Role::a);
  c = OperandSpace::whole(task, Role::c);

  if (layout.bytes() > resources.memory && a.bytes() > resources.memory / 2) {
    // A is then sent again for each panel, so most of the memory goes to wide panels.
    const auto in_slots = [&] {
      return OperandSpace::in_slots(task, Role::a, OperandSpace::kInputSlots, lines, layout.slice);
    };
    for (a = in_slots(); a.bytes() > resources.memory / 4 && layout.slice > 1; a = in_slots()) {
      layout.slice = layout.slice > edge ? round_up(layout.slice / 2, edge) : layout.slice / 2;
      lines = std::min(lines, layout.slice);
    }
  }
  while (layout.bytes() > resources.memory) {
    if (c.kind == OperandSpace::Kind::none || (c.kind == OperandSpace::Kind::slots && width == 1)) return std::nullopt;
    if (c.kind == OperandSpace::Kind::slots) width = width > edge ? (width - 1) * 7 / 8 / edge * edge : width / 2;
    if (width == 0) width = std::min(edge, sides);
    c = OperandSpace::in_slots(task, Role::c, OperandSpace::kOutputSlots, order, width);
    layout.devices = resources.devices;
  }

  const Index panels = ceil_div(sides, width);
  if (a.kind == OperandSpace::Kind::slots) a.times_sent = panels;
  // Each tile down the diagonal takes cuBLAS about as long as a step; in trsv, a quarter of that.
  const Index tiles = ceil_div(order, task.call.routine == Routine::trsv ? 4 * edge : edge);
  const Index further_slices = ceil_div(order, lines) * (ceil_div(order, layout.slice) - 1) / 2;
  layout.steps = static_cast<double>(panels) * static_cast<double>(tiles + further_slices);
  return layout;
}

class TriangularSchedule final : public Schedule {
 public:
  TriangularSchedule(const Task& task, const Layout& layout, const Resources& /*resources*/) : Schedule(task, layout) {}

  [[nodiscard]] Index jobs() const override { return ceil_div(right_hand_sides(task_.call), layout_.block_cols); }
  [[nodiscard]] Region output_of(Index job) const override { return block(job, {0, task_.call.a.rows}); }

  void write(Index job, PlanBuilder& builder) const override {
    const Call& call = task_.call;
    const bool solve = call.routine != Routine::trmm;
    const bool forwards = runs_forwards(call);
    builder.open_output(output_of(job));
    if (!solve) builder.load_output(output_of(job));
    const Index blocks = ceil_div(call.a.rows, layout_.block_rows);
    for (Index step = 0; step < blocks; ++step) {
      const Index first = (forwards ? step : blocks - 1 - step) * layout_.block_rows;
      const Region own = block(job, {first, std::min(first + layout_.block_rows, call.a.rows)});
      if (solve) builder.load_output(own);
      for_each_triangular_piece(call, own, layout_.slice, [&builder](const Piece& piece) { builder.launch(piece); });
      // In this order, whatever a failure leaves can be finished from the caller's memory.
      builder.store_output(own, forwards ? Cutting::forwards : Cutting::backwards);
    }
  }

  void compute(const Region& region, Fallback fallback) const override {
    for_each_triangular_piece(task_.call, region, task_.call.a.rows,
                              [this, fallback](const Piece& piece) { fallback(in_place(task_.call, piece)); });
  }

 private:
  [[nodiscard]] Region block(Index job, Range lines) const {
    const Range sides{job * layout_.block_cols, std::min((job + 1) * layout_.block_cols, right_hand_sides(task_.call))};
    return lines_are_rows(task_.call) ? Region{lines, sides} : Region{sides, lines};
  }
};

}  // namespace

const Planner kTriangularPlanner{triangular_layout, make_schedule<TriangularSchedule>};

}  // namespace gpublas::gpu
