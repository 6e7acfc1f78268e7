#include "gpu/task.h"

#include "gpu/device.h"

namespace gpublas::gpu {

Range Task::usable_extent(Role role) const {
  const Matrix& first = call[role];
  if (first.ld <= 0) return {};
  Range all = first.extent();
  for (Index i = 1; i < count; ++i) {
    const Range next = at(i)[role].extent();
    if ((next.begin - all.begin) % first.element_size != 0) return {};
    all = {std::min(all.begin, next.begin), std::max(all.end, next.end)};
  }
  return all;
}

void examine(Task& task) {
  for (const Role role : kRoles) {
    if (!task.call.has_array(role) || (role == Role::c && task.call.is_reduction())) continue;
    const Matrix& matrix = task.call[role];
    Location where = locate(matrix.data);
    // cuBLAS needs aligned elements, and differs from Netlib on increments below one.
    const bool suits_cublas = matrix.ld > 0 && reinterpret_cast<std::intptr_t>(matrix.data) % matrix.element_size == 0;
    if (where.memory == Memory::device && !suits_cublas) where.gpu = -1;
    if (where.memory == Memory::managed && !suits_cublas) where = {};
    // A program may have pinned just a part of an array.
    if (where.memory == Memory::pinned && !where.holds(task.usable_extent(role))) where = {};
    task.where[role] = where;
  }
}

}  // namespace gpublas::gpu
