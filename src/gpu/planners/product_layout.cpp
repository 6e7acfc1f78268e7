#include "gpu/planners/product_layout.h"

#include <algorithm>

namespace gpublas::gpu {
namespace {

constexpr std::array kInputs{Role::a, Role::b};

// The next smaller length that cuts `total` into near-equal parts.
Index shrink(Index length, Index total, Index edge) {
  const Index parts = ceil_div(total, length);
  return std::min(round_up(ceil_div(total, parts + 1 + parts / 8), edge), round_up(length, edge) - edge);
}

class Fitting {
 public:
  Fitting(const Task& task, const Resources& resources, Index output_slots)
      : task_(task),
        c_(task.call.c),
        k_(task.call.depth()),
        edge_(resources.grain.tile_edge),
        memory_(resources.memory),
        output_slots_(output_slots),
        layout_{.block_rows = c_.rows, .block_cols = c_.cols, .slice = k_} {}

  // False if nothing is small enough.
  bool fit_memory() {
    if (fits()) return true;
    // A streamed input is sent again for each block of C across it, so most of the memory goes to large blocks.
    for (const Role input : kInputs) streamed_[input] = OperandSpace::whole(task_, input).bytes() > memory_ / 4;
    for (;;) {
      layout_.slice = std::min(k_, round_up(ceil_div(std::min(layout_.block_rows, layout_.block_cols), 8), edge_));
      if (fits()) break;
      if (!shrink_block(edge_)) return false;
      streamed_[Role::c] = true;
    }
    // Deeper slices run faster in cuBLAS, but there must be enough of them to overlap with their uploads.
    constexpr Index kFewestSlices = 16;
    while (2 * layout_.slice <= k_ / kFewestSlices) {
      layout_.slice *= 2;
      if (fits()) continue;
      layout_.slice /= 2;
      break;
    }
    return true;
  }

  // Several jobs for each device, so that they end at about the same time.
  void share_among(int devices) {
    constexpr Index kJobsEach = 4;
    const Index blocks = kJobsEach * devices * (task_.call.is_triangle(Role::c) ? 2 : 1);
    while (devices > 1 && down() * across() < blocks && shrink_block(8 * edge_)) {
      layout_.slice = std::min(layout_.slice, round_up(ceil_div(k_, 8), edge_));
    }
    layout_.devices = down() * across() > 1 ? devices : 1;
  }

  Layout result() {
    fits();
    const double share = task_.call.is_triangle(Role::c) ? 0.5 : 1;
    layout_.steps = share * static_cast<double>(down() * across()) * static_cast<double>(ceil_div(k_, layout_.slice));
    return layout_;
  }

  [[nodiscard]] bool has_several_blocks() const { return down() * across() > 1; }

 private:
  [[nodiscard]] Index down() const { return ceil_div(c_.rows, layout_.block_rows); }
  [[nodiscard]] Index across() const { return ceil_div(c_.cols, layout_.block_cols); }

  // A triangle's blocks stay square, so that only those on the diagonal cross it.
  bool shrink_block(Index least) {
    if (std::max(layout_.block_rows, layout_.block_cols) <= least) return false;
    const bool wide = layout_.block_cols >= layout_.block_rows;
    if (wide) layout_.block_cols = shrink(layout_.block_cols, c_.cols, edge_);
    if (!wide || task_.call.is_triangle(Role::c)) layout_.block_rows = shrink(layout_.block_rows, c_.rows, edge_);
    return true;
  }

  [[nodiscard]] OperandSpace streamed_space(Role role) const {
    if (role == Role::c)
      return OperandSpace::in_slots(task_, role, output_slots_, layout_.block_rows, layout_.block_cols);
    const auto [rows, cols] = feeds(task_.call, role);
    const Index lines = std::max(rows ? layout_.block_rows : 0, cols ? layout_.block_cols : 0);
    OperandSpace space =
        OperandSpace::in_slots(task_, role, rows && cols ? 4 : OperandSpace::kInputSlots, lines, layout_.slice);
    space.times_sent = (rows ? across() : down()) * (task_.call.is_triangle(role) ? 2 : 1);
    return space;
  }

  bool fits() {
    for (const Role role : kRoles)
      layout_.spaces[role] = streamed_[role] ? streamed_space(role) : OperandSpace::whole(task_, role);
    return layout_.bytes() <= memory_;
  }

  const Task& task_;
  const Matrix& c_;
  Index k_, edge_, memory_, output_slots_;
  Layout layout_;
  PerRole<bool> streamed_;
};

}  // namespace

Feeds feeds(const Call& call, Role input) {
  using enum Routine;
  if (traits(call.routine).is_rank_k_update) return {true, true};
  const bool a_on_right =
      is_among(call.routine, {gemv, symv}) || (call.is_triangle(Role::a) && call.side == Side::right);
  const bool on_right = (input == Role::a) == a_on_right;
  return {!on_right, on_right};
}

std::optional<Layout> product_layout(const Task& task, const Resources& resources, Index output_slots) {
  Fitting fitting(task, resources, output_slots);
  if (!fitting.fit_memory()) return std::nullopt;
  fitting.share_among(fitting.has_several_blocks() ? resources.devices : useful_devices(task, resources));
  return fitting.result();
}

}  // namespace gpublas::gpu
