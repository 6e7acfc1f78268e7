#include "core/fork_lock.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

namespace gpublas {
namespace {

// A handler that is registered later misses a fork that is already under way.
[[gnu::constructor]] void guard_from_the_start() { fork_lock(); }

}  // namespace

std::mutex& fork_lock() {
  static constinit std::mutex lock;
  static constinit std::atomic_flag guarded;
  const auto unlock = [] { lock.unlock(); };
  if (!guarded.test_and_set()) pthread_atfork([] { lock.lock(); }, unlock, unlock);
  return lock;
}

void at_exit(void (*handler)()) {
  const std::lock_guard guard(fork_lock());
  std::atexit(handler);
}

}  // namespace gpublas
