#include "route/shared_gpu/company.h"

#include "core/stopwatch.h"
#include "route/crowd.h"

namespace gpublas::route::shared_gpu {
namespace {

constinit std::atomic<int> helpers{0};
constinit std::atomic<double> seconds_waited{0};

// False if there was nothing to copy.
bool copy_for_a_while(WorkerPool& pool, const std::atomic<bool>& has_turn) {
  // Longer than the pauses within a call that is limited by its copying.
  constexpr double kWhile = 2e-3;
  bool has_copied = false;
  for (const Stopwatch watch; !has_turn && watch.seconds() < kWhile;) {
    if (os::poll_briefly([&] { return has_turn || pool.has_backlog(); })) has_copied |= pool.help();
  }
  return has_copied;
}

}  // namespace

bool help_with_copying(const std::atomic<bool>& has_turn) {
  WorkerPool* pool = started() ? WorkerPool::shared() : nullptr;
  if (pool == nullptr) return false;
  const int spare_cores = own_cpus() - pool->workers() - lanes_in_use() - crowd::on_cpu();
  const bool has_copied = ++helpers <= spare_cores && copy_for_a_while(*pool, has_turn);
  --helpers;
  return has_copied;
}

bool fits_any_lane(const gpu::Task& task) {
  double bytes = 0;
  for (const Role role : kRoles) {
    if (task.where[role].memory > gpu::Memory::pinned) return false;
    bytes += task.call.bytes_touched(role);
  }
  return bytes * static_cast<double>(task.count) < static_cast<double>(bytes_of_other_lanes());
}

void note_wait(double seconds) {
  // Several times what it takes to pin a lane's memory.
  constexpr double kWorthALane = 0.25;
  // Less is the cost of asking.
  constexpr double kLeastWait = 50e-6;
  if (seconds < kLeastWait) return;
  seconds_waited += seconds;
  if (seconds_waited < kWorthALane) return;
  seconds_waited = 0;
  allow_another_lane();
}

}  // namespace gpublas::route::shared_gpu
