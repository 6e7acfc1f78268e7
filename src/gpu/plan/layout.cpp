#include "gpu/plan/layout.h"

#include <algorithm>

namespace gpublas::gpu {
namespace {

// cuBLAS's fastest kernels need aligned columns. Short ones stay packed, as padding would multiply their size.
constexpr Index kAlignment = 128;
constexpr Index kShortestPaddedColumn = 4 * kAlignment;

// Never so large that a sum of a few overflows.
Index footprint(Index rows, Index cols, Index element_size) {
  constexpr Index kMostElements = Index{1} << 54;
  const Index elements = std::min(padded(nullptr, rows, cols, element_size).ld * cols, kMostElements);
  return round_up(elements * element_size, kAlignment);
}

}  // namespace

Matrix padded(std::byte* data, Index rows, Index cols, Index element_size) {
  const Index ld = rows * element_size < kShortestPaddedColumn ? rows : round_up(rows, kAlignment / element_size);
  return {data, rows, cols, ld, element_size};
}

bool has_long_runs(const Matrix& on_cpu, const Grain& grain) {
  return on_cpu.contiguous() || (on_cpu.ld >= on_cpu.rows && on_cpu.rows * on_cpu.element_size >= 4 * grain.tile_edge);
}

OperandSpace OperandSpace::whole(const Task& task, Role role) {
  const Matrix& matrix = task.call[role];
  return task.travels(role) ? OperandSpace{Kind::whole, 1, footprint(matrix.rows, matrix.cols, matrix.element_size)}
                            : OperandSpace();
}

OperandSpace OperandSpace::in_slots(const Task& task, Role role, Index slots, Index rows, Index cols) {
  if (!task.travels(role)) return {};
  const Index size = task.call[role].element_size;
  return {Kind::slots, slots, std::max(footprint(rows, cols, size), footprint(cols, rows, size))};
}

bool loads_output(const Call& call) { return traits(call.routine).works_in_place; }

bool reads_output(const Call& call) { return loads_output(call) || !call.beta.is_zero(call.precision); }

int useful_devices(const Task& task, const Resources& resources) {
  double bytes = 0;
  for (const Role role : kRoles) bytes += task.travels(role) ? task.call.bytes_touched(role) : 0;
  const double compute = task.call.flops() / resources.rates.flops(task.call);
  return level(task.call.routine) == 3 && 2 * compute > bytes / resources.rates.link ? resources.devices : 1;
}

Traffic traffic(const Task& task, const Layout& layout) {
  Traffic total;
  for (const Role role : kRoles) {
    if (!task.travels(role)) continue;
    const double bytes = task.call.bytes_touched(role) * static_cast<double>(task.count);
    const bool pinned = task.where[role].memory == Memory::pinned;
    const double up =
        role != Role::c || loads_output(task.call) ? bytes * static_cast<double>(layout.spaces[role].times_sent) : 0;
    const double down = task.call.writes(role) ? bytes : 0;
    total.up += up;
    total.down += down;
    total.staged += (pinned ? 0 : up) + (pinned && !reads_output(task.call) ? 0 : down);
  }
  return total;
}

}  // namespace gpublas::gpu
