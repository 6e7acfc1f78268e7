#include "route/shared_gpu.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <cstdio>
#include <mutex>
#include <utility>

#include "core/counters.h"
#include "core/message.h"
#include "core/settings.h"
#include "gpu/executor.h"
#include "route/exit_hook.h"
#include "route/on_cpu.h"

namespace gpublas::route::shared_gpu {
namespace {

constexpr int kMostFailures = 3;

// None of these has a destructor, so calls made during exit find them intact.
constinit std::atomic<const char*> unusable{nullptr};
constinit std::atomic<bool> starting{false};
constinit std::atomic<const gpu::Resources*> measured{nullptr};
constinit std::atomic<bool> forked{false};
constinit std::mutex turn;
thread_local bool has_turn = false;

// Guarded by `turn`.
constinit gpu::Executor* executor = nullptr;
constinit gpu::Resources first_resources;
constinit std::array<char, 256> last_cause{};
constinit int failures = 0;

class Turn {
 public:
  Turn() { has_turn = true; }
  ~Turn() { has_turn = false; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::lock_guard<std::mutex> lock_{turn};
};

// CUDA's libraries were not written for programs that trap floating-point exceptions or cancel threads.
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

void give_up(const char* cause) {
  std::snprintf(last_cause.data(), last_cause.size(), "%s", cause);
  unusable = last_cause.data();
}

// CUDA does not survive a fork, and the child has neither our threads nor a usable lock.
void leave_to_parent() {
  forked = true;
  unusable = "the parent process had started it before forking";
}

// Lets another thread's call end first. Its next one must not meet the host BLAS in the midst of its own clean-up.
void stop_for_exit() {
  host::retire();
  unusable = "the process is exiting";
  if (!forked && !has_turn) const Turn wait;
}

void start() {
  starting = true;
  stay_first_at_exit(stop_for_exit);
  try {
    executor = new gpu::Executor(gpu::open_device(), configured_threads(), settings().gpu_memory);
    if (measured == nullptr) {
      first_resources = executor->resources();
      measured = &first_resources;
    }
  } catch (const std::exception& error) {
    give_up(error.what());
    if (settings().mode == Mode::gpu) print_line("GPUBLAS_MODE=gpu, but calls run on the CPU: %s", error.what());
  }
  starting = false;
}

void note_failure(const gpu::DeviceError& cause, bool broken) {
  Counters::add(GPUBLAS_GPU_FAILURES);
  if (++failures == 1) print_line("the GPU failed (%s); the call was finished on the CPU", cause.what());
  if (broken || failures == kMostFailures) give_up(cause.what());
}

// Nothing if the GPU completed the call. With Reason::gpu_failed the CPU did; with the others it is untouched.
std::optional<Reason> offer(const Call& call) {
  // A caller inside a library constructor holds the loader's lock, which the starting thread needs.
  if (starting && settings().mode != Mode::gpu) return Reason::start_unpaid;
  static const int kForkHandler = pthread_atfork(nullptr, nullptr, leave_to_parent);
  if (kForkHandler != 0 || unusable != nullptr) return Reason::no_gpu;

  const CallerShielded shielded;
  const Turn our_turn;
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (unusable == nullptr && executor == nullptr) start();
    if (unusable != nullptr) break;
    const auto [kind, cause] = executor->run(call, [](const Call& part) { run_on_cpu(part); });
    stay_first_at_exit(stop_for_exit);
    if (cause) {
      note_failure(*cause, kind == gpu::Outcome::Kind::broken);
      return Reason::gpu_failed;
    }
    if (kind == gpu::Outcome::Kind::done) return std::nullopt;
    if (kind == gpu::Outcome::Kind::no_memory) return Reason::no_gpu_memory;
    delete std::exchange(executor, nullptr);
  }
  return Reason::no_gpu;
}

}  // namespace

bool started() { return measured != nullptr; }

const char* why_unusable() { return unusable; }

gpu::Resources resources() {
  if (const gpu::Resources* known = measured) return *known;
  constexpr Index kTypicalMemory = Index{16} << 30;
  return {.rates = {},
          .grain = {},
          .threads = configured_threads(),
          .memory = settings().gpu_memory.bytes_of(kTypicalMemory)};
}

std::optional<Reason> run(const Call& call) {
  const std::optional<Reason> refusal = offer(call);
  if (refusal && refusal != Reason::gpu_failed) run_on_cpu(call);
  return refusal;
}

}  // namespace gpublas::route::shared_gpu
