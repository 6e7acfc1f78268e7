#include "os/threads.h"

#include <pthread.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <exception>
#include <memory>
#include <mutex>

#include "os/linux/affinity.h"
#include "os/linux/fork_lock.h"
#include "os/linux/module.h"
#include "os/shared_library.h"

namespace gpublas::os {
namespace {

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

// glibc takes these from each thread's stack, and a Fortran program's threadprivate arrays can be larger than that.
std::size_t thread_local_bytes() {
  static constinit std::atomic<std::size_t> known{0};
  if (known != 0 || Loading::was_cut_short()) return known;
  std::size_t bytes = 0;
  const std::lock_guard lock(fork_lock());
  find_module([&](const dl_phdr_info& module) {
    for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum))
      bytes += segment.p_type == PT_TLS ? segment.p_memsz : 0;
    return false;
  });
  return known = bytes;
}

}  // namespace

std::vector<Thread> start_threads(int count, const std::function<void(int)>& serve) noexcept {
  const SignalsBlocked blocked;
  std::vector<Thread> threads;
  try {
    threads.reserve(std::max(count, 0));
    // They would inherit this thread's, which may be one core.
    const CpuMask cpus = process_mask();
    const std::size_t stack_bytes = kStackBytes + thread_local_bytes();
    // None may end before its affinity is set, since glibc would then set the caller's.
    const auto starting = std::make_shared<std::mutex>();
    const std::lock_guard guard(*starting);
    for (int i = 0; i < count; ++i) {
      const auto serve_and_linger = [serve, i, starting] {
        serve(i);
        const std::lock_guard has_started(*starting);
      };
      const std::optional<Thread> thread = Thread::start(serve_and_linger, stack_bytes);
      if (!thread) break;
      threads.push_back(*thread);
      pthread_setaffinity_np(thread->handle(), sizeof cpus, cpus.data());
      pthread_setname_np(thread->handle(), "gpublas");
    }
  } catch (const std::exception&) {
    return threads;
  }
  return threads;
}

bool is_single_threaded() { return __libc_single_threaded != 0; }

void sleep_while(Word& word, std::uint32_t value) { word.wait(value); }
void wake_sleepers(Word& word) { word.notify_all(); }

CallerShielded::CallerShielded() {
  std::feholdexcept(&state_.floats);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_.cancellation);
}

CallerShielded::~CallerShielded() {
  pthread_setcancelstate(state_.cancellation, nullptr);
  std::fesetenv(&state_.floats);
}

// A signal that the program has blocked is its own business.
WritesShielded::WritesShielded() {
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, nullptr, &before);
  sigemptyset(&blocked_here_);
  for (const int signal : {SIGXFSZ, SIGPIPE}) {
    if (sigismember(&before, signal) == 0) sigaddset(&blocked_here_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &blocked_here_, nullptr);
}

WritesShielded::~WritesShielded() {
  const int error = errno;
  for (const timespec no_wait{}; sigtimedwait(&blocked_here_, nullptr, &no_wait) > 0;) continue;
  pthread_sigmask(SIG_UNBLOCK, &blocked_here_, nullptr);
  errno = error;
}

}  // namespace gpublas::os
