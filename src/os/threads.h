// Starting and borrowing threads in someone else's process.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "os/native.h"

namespace gpublas::os {

// Runs serve(0) to serve(count - 1), each on a new thread that takes none of the program's signals.
// Starts as many as the system allows, since fewer are only slower.
std::vector<std::thread> start_threads(int count, const std::function<void(int)>& serve) noexcept;

// It may say false where it does not know.
bool is_single_threaded();

using Word = std::atomic<std::uint32_t>;
void sleep_while(Word& word, std::uint32_t value);
// Follows a change of the word.
void wake_sleepers(Word& word);

// For code, such as CUDA's libraries, that was not written for programs that trap floating-point exceptions or cancel
// threads.
class CallerShielded {
 public:
  CallerShielded();
  ~CallerShielded();
  CallerShielded(const CallerShielded&) = delete;
  CallerShielded& operator=(const CallerShielded&) = delete;

 private:
  CallerState state_{};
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

}  // namespace gpublas::os
