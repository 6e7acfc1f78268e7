#include "gpu/plan/plan_builder.h"

#include <algorithm>
#include <utility>

namespace gpublas::gpu {

PlanBuilder::PlanBuilder(const Task& task, const Layout& layout, const Grain& grain, std::byte* memory,
                         const PerRole<std::byte*>& resident)
    : task_(task), grain_(grain) {
  for (const Role role : kRoles) {
    const OperandSpace& space = layout.spaces[role];
    const Matrix& on_cpu = task.call[role];
    Operand& operand = operands_[role];
    operand = {space.kind, resident[role], {}, {on_cpu.whole()}};
    for (Index slot = 0; slot < space.slots; ++slot, memory += space.slot_bytes) {
      operand.slots.push_back({plan_.add_buffer(padded(memory, on_cpu.rows, on_cpu.cols, on_cpu.element_size))});
    }
  }
}

void PlanBuilder::open_output(const Region& block) {
  const Operand& c = operands_[Role::c];
  open_block_ = block;
  switch (c.kind) {
    case OperandSpace::Kind::none: open_tile_ = {resident(Role::c, task_.call.c.block(block)), 0, block}; break;
    case OperandSpace::Kind::whole: open_tile_ = c.slots.front().tile.block(block); break;
    case OperandSpace::Kind::slots: open_tile_ = take_slot(Role::c, block.rows.size(), block.cols.size());
  }
}

void PlanBuilder::load_output(const Region& region) {
  if (task_.travels(Role::c)) upload(Role::c, task_.call.c, region, fetch({Role::c, region}));
}

void PlanBuilder::launch(const Piece& piece) {
  PerRole<Tile> tiles;
  for (const Role role : kRoles) {
    if (piece.blocks[role].region.area() > 0) tiles[role] = fetch(piece.blocks[role]);
  }
  plan_.launch(queue_, piece.call, tiles);
}

void PlanBuilder::store_output(const Region& region, Cutting cutting) {
  for (const Role role : kRoles) {
    if (!task_.call.writes(role) || !task_.travels(role)) continue;
    for_each_transfer(role, task_.call[role], region, fetch({role, region}), [&](TransferStep step) {
      step.direct = step.direct && !reads_output(task_.call);
      step.cutting = writes_a(task_.call.routine) ? Cutting::none : cutting;
      step.with_next = role == Role::a && task_.travels(Role::c);
      plan_.download(step);
    });
  }
}

Matrix PlanBuilder::resident(Role role, const Matrix& on_cpu) const {
  Matrix matrix = on_cpu;
  matrix.data = operands_[role].resident + (on_cpu.data - task_.call[role].data);
  return matrix;
}

Tile PlanBuilder::take_slot(Role role, Index rows, Index cols) {
  std::vector<Slot>& slots = operands_[role].slots;
  std::ranges::rotate(slots, slots.begin() + 1);
  const Tile& old = slots.back().tile;
  slots.back() = {plan_.reshape(old.buffer, padded(old.matrix.data, rows, cols, old.matrix.element_size))};
  return slots.back().tile;
}

Tile PlanBuilder::fetch_into_slot(Role role, const Matrix& on_cpu, const Region& region) {
  std::vector<Slot>& slots = operands_[role].slots;
  const auto found = std::ranges::find_if(
      slots, [&](const Slot& slot) { return slot.source == on_cpu.data && slot.held.contains(region); });
  if (found != slots.end()) {
    std::rotate(found, found + 1, slots.end());
  } else {
    const Tile tile = take_slot(role, region.rows.size(), region.cols.size());
    upload(role, on_cpu, region, tile);
    slots.back() = {tile, on_cpu.data, region};
  }
  return slots.back().tile.block(region.from(slots.back().held));
}

TransferStep PlanBuilder::transfer(Role role, const Matrix& on_cpu, const Tile& tile) const {
  return {.on_cpu = on_cpu,
          .tile = tile,
          .direct = task_.where[role].memory == Memory::pinned && has_long_runs(on_cpu, grain_)};
}

Tile PlanBuilder::fetch(const Block& block) {
  const auto& [role, region] = block;
  if (role == Role::c) return open_tile_.block(region.from(open_block_));
  const Matrix& on_cpu = task_.call[role];
  Operand& operand = operands_[role];
  if (operand.kind == OperandSpace::Kind::none) return {resident(role, on_cpu.block(region)), 0, region};
  if (operand.kind == OperandSpace::Kind::slots) return fetch_into_slot(role, on_cpu, region);

  const Tile& whole = operand.slots.front().tile;
  for (const Region& absent : std::exchange(operand.absent, {})) {
    if (absent.overlaps(region)) {
      const Region needed = absent.within(region);
      upload(role, on_cpu, needed, whole.block(needed));
      for_each_around(absent, needed, [&](const Region& rest) { operand.absent.push_back(rest); });
    } else {
      operand.absent.push_back(absent);
    }
  }
  return whole.block(region);
}

void PlanBuilder::upload(Role role, const Matrix& on_cpu, const Region& region, const Tile& tile) {
  for_each_transfer(role, on_cpu, region, tile, [&](const TransferStep& step) { plan_.upload(step); });
}

template <class Visit>
void PlanBuilder::for_each_transfer(Role role, const Matrix& on_cpu, const Region& region, const Tile& tile,
                                    Visit visit) const {
  const Band band = task_.call.band(role);
  for_each_stair(region, band, grain_.tile_edge, [&](const Region& part) {
    TransferStep step = transfer(role, on_cpu.block(part), tile.block(part.from(region)));
    step.band = band.from(part);
    step.direct = step.direct && band.surrounds(part);
    step.owns_padding = operands_[role].kind == OperandSpace::Kind::whole && part.rows.size() == on_cpu.rows;
    step.of_output = part;
    visit(step);
  });
}

}  // namespace gpublas::gpu
