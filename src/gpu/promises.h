// The arrays that the program has promised not to change, and of which every device has a copy. Any thread may use it.
#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/task.h"

namespace gpublas::gpu {

class Promises {
 public:
  void add(Range addresses) {
    const std::lock_guard guard(lock_);
    arrays_.push_back(addresses);
  }

  // Removes the one that begins at this address or, with none given, any.
  std::optional<Range> take(std::optional<Index> address = {}) {
    const std::lock_guard guard(lock_);
    const auto found = std::ranges::find_if(arrays_, [&](Range array) { return !address || array.begin == address; });
    if (found == arrays_.end()) return std::nullopt;
    const Range array = *found;
    arrays_.erase(found);
    return array;
  }

  // Marks the inputs that lie within a promised array, and unmarks those that no longer do.
  void mark(Task& task) const {
    const std::lock_guard guard(lock_);
    for (const Role role : kRoles) {
      Location& where = task.where[role];
      if (where.memory == Memory::promised) where = {};
      if (arrays_.empty() || !task.travels(role) || task.call.writes(role)) continue;
      const Range extent = task.usable_extent(role);
      // The copy begins on an element's boundary, so the operand must too.
      const auto found = std::ranges::find_if(arrays_, [&](Range array) {
        return extent.size() > 0 && array.contains(extent) &&
               (extent.begin - array.begin) % task.call[role].element_size == 0;
      });
      if (found != arrays_.end()) where = {.memory = Memory::promised, .addresses = *found};
    }
  }

 private:
  mutable std::mutex lock_;
  std::vector<Range> arrays_;
};

}  // namespace gpublas::gpu
