#include "route/exit_hook.h"

#include <unistd.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>

namespace gpublas::route {
namespace {

constinit std::atomic<void (*)()> chosen_hook{nullptr};

// exit() destroys its own thread's thread-local objects before it runs any handler, and only exit() destroys the
// main thread's.
struct MainThreadExit {
  ~MainThreadExit() {
    if (const auto hook = chosen_hook.load()) hook();
  }
};

[[gnu::constructor]] void watch_main_thread() {
  if (gettid() == getpid()) thread_local const MainThreadExit kWatch;
}

}  // namespace

// For an exit from another thread. Handlers run newest first, and cuBLAS adds its own as it first takes each path,
// so ours is added again, at doubling intervals since none can be removed.
void stay_first_at_exit(void (*hook)()) {
  static constinit std::uint64_t uses = 0;
  chosen_hook = hook;
  if (std::has_single_bit(++uses)) std::atexit(hook);
}

}  // namespace gpublas::route
