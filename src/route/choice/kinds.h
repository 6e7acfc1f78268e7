// Which calls count as alike, as keys other than 0.
#pragma once

#include "gpu/task.h"
#include "solvers/task.h"

namespace gpublas::route {

// Calls that run at about one pace.
std::uint64_t class_of(const gpu::Task& task);
std::uint64_t class_of(const solvers::Task& task);

// Calls of one routine whose sizes are within a factor of two.
std::uint64_t kind_of(const gpu::Task& task);
std::uint64_t kind_of(const solvers::Task& task);

// A class or a kind fares differently while other threads are making calls too.
std::uint64_t in_company(std::uint64_t key, bool is_crowded);

}  // namespace gpublas::route
