// What turns a task into a schedule.
#pragma once

#include <memory>
#include <optional>

#include "gpu/plan/schedule.h"

namespace gpublas::gpu {

// Both functions are pure.
struct Planner {
  // Nothing if even the smallest tiles do not fit in the memory.
  std::optional<Layout> (*layout)(const Task&, const Resources&);
  std::unique_ptr<Schedule> (*schedule)(const Task&, const Layout&, const Resources&);
};

template <class Kind>
std::unique_ptr<Schedule> make_schedule(const Task& task, const Layout& layout, const Resources& resources) {
  return std::make_unique<Kind>(task, layout, resources);
}

extern const Planner kProductPlanner, kGramPlanner, kTriangularPlanner, kLevel1Planner, kBatchPlanner;

// Null if the task has no GPU path.
const Planner* planner_for(const Task& task);

}  // namespace gpublas::gpu
