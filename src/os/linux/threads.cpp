#include "os/threads.h"

#include <pthread.h>
#include <sys/single_threaded.h>

#include <csignal>
#include <exception>

#include "os/linux/affinity.h"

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

}  // namespace

std::vector<std::thread> start_threads(int count, const std::function<void(int)>& serve) noexcept {
  const SignalsBlocked blocked;
  std::vector<std::thread> threads;
  try {
    // They would inherit this thread's, which may be one core.
    const CpuMask cpus = process_mask();
    for (int i = 0; i < count; ++i) {
      const pthread_t thread = threads.emplace_back(serve, i).native_handle();
      pthread_setaffinity_np(thread, sizeof cpus, cpus.data());
      pthread_setname_np(thread, "gpublas");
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

}  // namespace gpublas::os
