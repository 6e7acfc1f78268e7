#include "route/shared_gpu/exit_hook.h"

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "host/gate.h"
#include "os/process.h"

namespace gpublas::route {
namespace {

constinit std::atomic<void (*)()> chosen_hook{nullptr};

void stop_everything() {
  if (const auto hook = chosen_hook.load()) hook();
  host::retire();
}

[[gnu::constructor]] void watch_for_fork_and_exit() {
  // A handler that is registered later misses a fork that is already under way.
  host::guard_against_fork_and_exit();
  os::at_exit_of_main_thread(stop_everything);
}

}  // namespace

// For an exit from another thread. Handlers run newest first, and cuBLAS adds its own as it first takes each path, so
// ours is added again. None can be removed, hence only after a new kind of use, and at doubling intervals. So one of
// cuBLAS's can still run too early, while another thread makes the first call of a kind.
void stay_first_at_exit(void (*hook)(), std::size_t kind_of_use) {
  static constinit std::atomic<std::uint64_t> uses{0};
  static constinit std::array<std::atomic<bool>, 2039> seen{};
  chosen_hook = hook;
  const bool is_new = !seen[kind_of_use % seen.size()].exchange(true);
  if (std::has_single_bit(++uses) || is_new) os::at_exit_among_threads(hook);
}

}  // namespace gpublas::route
