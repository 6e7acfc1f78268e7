// A call, or a batch of calls, and the kind of memory in which each operand lies.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <functional>

#include "core/call.h"

namespace gpublas::gpu {

class ExceptionFinder;

template <class T>
struct PerRole {
  std::array<T, kRoles.size()> values{};

  constexpr T& operator[](Role role) { return values[ordinal(role)]; }
  constexpr const T& operator[](Role role) const { return values[ordinal(role)]; }
};

enum class Memory : std::uint8_t {
  pageable,  // crosses the link through our pinned memory
  pinned,    // crosses the link directly
  cached,    // has a copy on the GPUs, or is about to get one
  managed,   // both the CPU and the GPU can use it
  device,    // only one GPU can use it
};

struct Location {
  Memory memory = Memory::pageable;
  int gpu = -1;       // for device memory: the GPU whose primary context can use it, if there is one
  Range addresses{};  // of the pinned allocation

  [[nodiscard]] bool holds(Range extent) const { return extent.size() > 0 && addresses.contains(extent); }
};

struct Task {
  Call call;  // of a batch, the first
  PerRole<Location> where{};
  Index count = 1;
  // A batch's calls, which differ only in their addresses. It is not owned.
  const std::function<Call(Index)>* call_at = nullptr;
  int threads = INT_MAX;  // the most that may copy for it, its caller included
  // Other threads' calls overlap with it, so it is planned for the fewest steps and not for overlap within itself.
  bool is_in_crowd = false;
  // If there is one, it is shown the results. It is not owned.
  ExceptionFinder* exceptions = nullptr;

  [[nodiscard]] Call at(Index i) const { return i == 0 ? call : (*call_at)(i); }
  // The addresses that span this operand in all the calls. Empty if its increment is below one, or if its elements are
  // not all a whole number of elements apart.
  [[nodiscard]] Range usable_extent(Role role) const;

  [[nodiscard]] bool is_resident(Role role) const { return where[role].memory >= Memory::cached; }
  [[nodiscard]] bool travels(Role role) const { return call.has_array(role) && !is_resident(role); }
  [[nodiscard]] bool has(Memory memory) const {
    return std::ranges::any_of(kRoles, [&](Role role) { return where[role].memory == memory; });
  }
  [[nodiscard]] double flops() const { return call.flops() * static_cast<double>(count); }
  [[nodiscard]] bool updates_gpu_memory() const {
    return std::ranges::any_of(kRoles, [this](Role role) { return call.writes(role) && is_resident(role); });
  }
  // Whether the program's own use of a GPU may bear on the operands.
  [[nodiscard]] bool shares_gpu_memory() const { return has(Memory::managed) || has(Memory::device); }
};

// Asks the driver where the operands lie. For device and managed memory, a batch's first call speaks for all.
void examine(Task& task);

// Computes a call on the CPU. It must not fail.
using Fallback = void (*)(const Call&);

}  // namespace gpublas::gpu
