// Starting and borrowing threads in someone else's process.
#pragma once

#include <pthread.h>

#include <cfenv>
#include <functional>
#include <thread>
#include <vector>

namespace gpublas {

// Runs serve(0) to serve(count - 1), each on a new thread that takes none of the program's signals.
// Starts as many as the system allows, since fewer are only slower.
std::vector<std::thread> start_threads(int count, const std::function<void(int)>& serve) noexcept;

// For code, such as CUDA's libraries, that was not written for programs that trap floating-point exceptions or cancel
// threads.
class CallerShielded {
 public:
  CallerShielded() {
    std::feholdexcept(&environment_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  ~CallerShielded() {
    pthread_setcancelstate(cancel_state_, nullptr);
    std::fesetenv(&environment_);
  }
  CallerShielded(const CallerShielded&) = delete;
  CallerShielded& operator=(const CallerShielded&) = delete;

 private:
  std::fenv_t environment_{};
  int cancel_state_ = 0;
};

// How long an idle thread looks for work before it sleeps. Waking one costs more than a small piece of work.
inline constexpr double kSpinSeconds = 300e-6;

// Polls for some microseconds, then lets other threads run. A yield at every poll would double a short job's time.
template <class Ready>
bool poll_briefly(Ready ready) {
  constexpr int kPolls = 128;
  for (int poll = 0; poll < kPolls; ++poll) {
    if (ready()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace gpublas
