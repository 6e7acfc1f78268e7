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
    arrays_.push_back({addresses});
  }

  // Removes the one that begins at this address or, with none given, any.
  std::optional<Range> take(std::optional<Index> address = {}) {
    const std::lock_guard guard(lock_);
    const auto found =
        std::ranges::find_if(arrays_, [&](const Array& array) { return !address || array.addresses.begin == address; });
    if (found == arrays_.end()) return std::nullopt;
    const Range array = found->addresses;
    arrays_.erase(found);
    return array;
  }

  [[nodiscard]] std::vector<Range> all() const {
    const std::lock_guard guard(lock_);
    std::vector<Range> all;
    all.reserve(arrays_.size());
    for (const Array& array : arrays_) all.push_back(array.addresses);
    return all;
  }

  [[nodiscard]] bool overlaps(Range addresses) const {
    const std::lock_guard guard(lock_);
    return std::ranges::any_of(arrays_, [=](const Array& array) { return array.addresses.overlaps(addresses); });
  }

  // The copies of the arrays that overlap these addresses are not used again. They stay until they are taken.
  void note_write(Range addresses) const {
    const std::lock_guard guard(lock_);
    for (const Array& array : arrays_) array.is_stale |= array.addresses.overlaps(addresses);
  }

  // The promised array in which these addresses lie. Its copy begins on an element's boundary, so they must too.
  [[nodiscard]] std::optional<Range> holding(Range extent, Index element_size) const {
    const std::lock_guard guard(lock_);
    const auto found = std::ranges::find_if(arrays_, [&](const Array& array) {
      return !array.is_stale && extent.size() > 0 && array.addresses.contains(extent) &&
             (extent.begin - array.addresses.begin) % element_size == 0;
    });
    return found != arrays_.end() ? std::optional(found->addresses) : std::nullopt;
  }
  [[nodiscard]] std::optional<Range> holding(const Matrix& matrix) const {
    return holding(matrix.extent(), matrix.element_size);
  }

  // Marks the inputs that lie within a promised array, and unmarks those that no longer do.
  void mark(Task& task) const {
    const bool has_none = is_empty();
    for (const Role role : kRoles) {
      Location& where = task.where[role];
      if (where.memory == Memory::promised) where = {};
      if (has_none || !task.travels(role) || task.call.writes(role)) continue;
      if (const std::optional<Range> array = holding(task.usable_extent(role), task.call[role].element_size))
        where = {.memory = Memory::promised, .addresses = *array};
    }
  }

  [[nodiscard]] bool is_empty() const {
    const std::lock_guard guard(lock_);
    return arrays_.empty();
  }

 private:
  struct Array {
    Range addresses;
    mutable bool is_stale = false;
  };

  mutable std::mutex lock_;
  std::vector<Array> arrays_;
};

}  // namespace gpublas::gpu
