// Starting and borrowing threads in someone else's process.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "os/native.h"

namespace gpublas::os {

// What each of our threads has, whatever `ulimit -s` says. The default would be 2 MiB where that is unlimited.
inline constexpr std::size_t kStackBytes = 8 << 20;

// To be joined or detached, once. A std::thread cannot be given a size of stack.
class Thread {
 public:
  // Nothing if the system refuses.
  static std::optional<Thread> start(std::function<void()> work, std::size_t stack_bytes);

  void join() const { pthread_join(handle_, nullptr); }
  void detach() const { pthread_detach(handle_); }
  [[nodiscard]] pthread_t handle() const { return handle_; }

 private:
  pthread_t handle_{};
};

inline std::optional<Thread> Thread::start(std::function<void()> work, std::size_t stack_bytes) {
  using Work = std::function<void()>;
  const auto run = [](void* given) -> void* {
    (*std::unique_ptr<Work>(static_cast<Work*>(given)))();
    return nullptr;
  };
  Work* owned = new Work(std::move(work));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  Thread thread;
  const bool has_started = pthread_create(&thread.handle_, &attributes, run, owned) == 0;
  pthread_attr_destroy(&attributes);
  if (has_started) return thread;
  delete owned;
  return std::nullopt;
}

// Runs serve(0) to serve(count - 1), each on a new thread that takes none of the program's signals.
// Starts as many as the system allows, since fewer are only slower.
std::vector<Thread> start_threads(int count, const std::function<void(int)>& serve) noexcept;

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

// Lasts while we write. Passing `ulimit -f`, or a pipe that nobody reads, is then an error, and no signal that kills.
class WritesShielded {
 public:
  WritesShielded();
  ~WritesShielded();
  WritesShielded(const WritesShielded&) = delete;
  WritesShielded& operator=(const WritesShielded&) = delete;

 private:
  CallerShielded caller_;
  [[maybe_unused]] SignalSet blocked_here_{};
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
