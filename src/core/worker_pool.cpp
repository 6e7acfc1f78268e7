#include "core/worker_pool.h"

#include <pthread.h>

#include <csignal>
#include <exception>

#include "core/stopwatch.h"

namespace gpublas {
namespace {

// Longer than the gaps within a stream of transfers, since waking a thread costs more than a piece of work.
constexpr double kSpinSeconds = 300e-6;

// New threads inherit the mask, so the program's signals keep going to its own threads.
// Faults stay open: the program may rely on handling them, and a blocked one kills the process.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_{};
};

}  // namespace

WorkerPool::WorkerPool(int workers) {
  const SignalsBlocked blocked;
  try {
    while (this->workers() < workers) {
      pthread_setname_np(threads_.emplace_back([this] { serve(); }).native_handle(), "gpublas");
    }
  } catch (const std::exception&) {
    return;  // Fewer threads are only slower.
  }
}

WorkerPool::~WorkerPool() {
  stopping_ = true;
  wake();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::submit(Work& work, Index pieces) noexcept {
  work.pending_.store(pieces, std::memory_order_relaxed);
  for (Index piece = 0; piece < pieces; ++piece) {
    if (!queue_.push({&work, piece})) run({&work, piece});
  }
  if (someone_sleeps_ && someone_sleeps_.exchange(false)) wake();
}

bool WorkerPool::help() noexcept {
  const std::optional<Task> task = queue_.pop();
  if (task) run(*task);
  return task.has_value();
}

void WorkerPool::finish(const Work& work) noexcept {
  while (!work.done()) {
    if (!help()) std::this_thread::yield();
  }
}

void WorkerPool::run(Task task) noexcept {
  task.work->run(task.piece);
  task.work->pending_.fetch_sub(1, std::memory_order_release);
}

void WorkerPool::serve() noexcept {
  for (;;) {
    if (help() || help_soon()) continue;
    const std::uint32_t seen = wake_count_;
    if (stopping_) return;
    someone_sleeps_ = true;
    if (queue_.empty()) wake_count_.wait(seen);
  }
}

bool WorkerPool::help_soon() noexcept {
  for (const Stopwatch idle; idle.seconds() < kSpinSeconds;) {
    std::this_thread::yield();
    if (help()) return true;
  }
  return false;
}

void WorkerPool::wake() noexcept {
  ++wake_count_;
  wake_count_.notify_all();
}

}  // namespace gpublas
