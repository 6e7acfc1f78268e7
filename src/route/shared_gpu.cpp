#include "route/shared_gpu.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <cstdio>
#include <mutex>
#include <vector>

#include "core/counters.h"
#include "core/message.h"
#include "core/settings.h"
#include "gpu/executor.h"
#include "gpu/trace_range.h"
#include "route/device_choice.h"
#include "route/exit_hook.h"
#include "route/on_cpu.h"
#include "route/through_host.h"

namespace gpublas::route::shared_gpu {
namespace {

constexpr int kMostFailures = 3;

// None of these has a destructor, so calls made during exit find them intact.
constinit std::atomic<const char*> unusable{nullptr};
constinit std::atomic<bool> starting{false};
constinit std::atomic<gpu::Executor*> executor{nullptr};  // never replaced
constinit std::atomic<bool> forked{false};
constinit std::atomic<bool> exiting{false};
constinit std::mutex turn;
thread_local bool has_turn = false;

// Guarded by `turn`.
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
  exiting = true;
  unusable = "the process is exiting";
  if (!forked && !has_turn) const Turn wait;
}

void open_executor() {
  starting = true;
  stay_first_at_exit(stop_for_exit);
  try {
    const auto [numbers, cap] = choose_devices(settings(), gpu::count_devices());
    executor = new gpu::Executor(gpu::open_device, numbers, configured_threads(), cap, settings().reproducible);
  } catch (const std::exception& error) {
    give_up(error.what());
    if (current_mode() == Mode::gpu) print_line("GPUBLAS_MODE=gpu, but calls run on the CPU: %s", error.what());
  }
  starting = false;
}

bool watches_forks() {
  static const int kError = pthread_atfork(nullptr, nullptr, leave_to_parent);
  return kError == 0;
}

// Waits for the turn, and starts the GPUs if need be. Does nothing if they are out of use, or if this
// thread has the turn already: the host may call us while it finishes a failed call.
template <class Action>
void with_executor(Action action) {
  if (has_turn || !watches_forks() || unusable != nullptr) return;
  const CallerShielded shielded;
  const Turn our_turn;
  if (unusable == nullptr && executor == nullptr) open_executor();
  if (unusable != nullptr) return;
  action(*executor.load());
  stay_first_at_exit(stop_for_exit);
  if (unusable == nullptr && !executor.load()->works()) give_up("it failed");
}

// What the GPUs hold is given back even after failures have put them out of use.
template <class Action>
void give_back(Action action) {
  if (executor == nullptr || forked || exiting) return;
  const CallerShielded shielded;
  const Turn our_turn;
  if (!exiting) action(*executor.load());
}

void note_failure(const Call& call, const gpu::DeviceError& cause, bool output_lost) {
  Counters::add(GPUBLAS_GPU_FAILURES);
  ++failures;
  if (output_lost) {
    print_line("%s: the GPU failed (%s) while updating an array in its own memory; the output is undefined",
               routine_name(call.routine, call.precision).data(), cause.what());
  } else if (failures == 1) {
    print_line("the GPU failed (%s); the call was finished on the CPU", cause.what());
  }
  if (!executor.load()->works() || failures == kMostFailures) give_up(cause.what());
}

void on_cpu(const Call& part) { run_on_cpu(part); }

void on_cpu_from_anywhere(const Call& part) {
  gpu::Task task{part};
  gpu::examine(task);
  through_host(task, on_cpu);
}

}  // namespace

bool start() {
  if (!started()) with_executor([](gpu::Executor& /*gpus*/) {});
  return started() && unusable == nullptr;
}

bool started() { return executor != nullptr; }

bool is_starting() { return starting; }

const char* why_unusable() { return unusable; }

gpu::Resources typical_resources() {
  constexpr Index kTypicalMemory = Index{16} << 30;
  return {.rates = {},
          .grain = {},
          .threads = settings().reproducible ? gpu::kTypicalThreads : configured_threads(),
          .memory = settings().gpu_memory.bytes_of(kTypicalMemory)};
}

gpu::Resources resources() {
  const gpu::Executor* known = executor;
  return known != nullptr ? known->resources() : typical_resources();
}

void examine(gpu::Task& task) {
  if (forked) return;
  gpu::examine(task);
  if (const gpu::Executor* known = executor) known->promises().mark(task);
}

Result offer(const gpu::Task& task, Reason why) {
  Result result{Reason::no_gpu};
  with_executor([&](gpu::Executor& gpus) {
    using enum gpu::Outcome::Kind;
    const gpu::TraceRange range(routine_name(task.call.routine, task.call.precision).data());
    const auto moved = [](gpublas_counter_id id) { return settings().log != LogLevel::off ? Counters::total(id) : 0; };
    const Index up = moved(GPUBLAS_BYTES_UPLOADED);
    const Index down = moved(GPUBLAS_BYTES_DOWNLOADED);
    const auto [kind, cause] = gpus.run(task, task.has(gpu::Memory::device) ? on_cpu_from_anywhere : on_cpu);
    if (cause) note_failure(task.call, *cause, kind == lost);
    const Reason refusal = kind == no_memory   ? Reason::no_gpu_memory
                           : kind == elsewhere ? Reason::out_of_reach
                                               : Reason::gpu_failed;
    result = {kind == done ? why : refusal, moved(GPUBLAS_BYTES_UPLOADED) - up, moved(GPUBLAS_BYTES_DOWNLOADED) - down};
  });
  return result;
}

// cuBLAS loads its kernels at their first use, and the pinned memory and the threads are cold too.
bool warm_up() {
  if (current_mode() == Mode::cpu || !start()) return false;
  const Index order = 4 * resources().grain.tile_edge;
  const auto multiply = [order]<class T>(T) {
    const std::vector<T> input(order * order);
    std::vector<T> output(input.size());
    const Matrix a = Matrix::of(input.data(), order, order, order);
    const Call call{.routine = Routine::gemm,
                    .precision = kPrecisionOf<T>,
                    .alpha = Scalar(T(1)),
                    .a = a,
                    .b = a,
                    .c = Matrix::of(output.data(), order, order, order)};
    offer({call}, Reason::mode_gpu);
  };
  try {
    for (const Precision precision : {Precision::s, Precision::d}) with_type(precision, multiply);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it has started all the same
  }
  return unusable == nullptr;
}

bool promise(const Matrix& bytes) {
  bool kept = false;
  if (current_mode() == Mode::cpu) return false;
  with_executor([&](gpu::Executor& gpus) {
    kept = gpu::locate(bytes.data).memory <= gpu::Memory::pinned && gpus.promise(bytes);
  });
  return kept;
}

void pin(const Matrix& bytes) {
  if (current_mode() == Mode::cpu) return;
  with_executor([&](gpu::Executor& gpus) { gpus.pin(bytes.data, bytes.rows); });
}

void release(const void* promised) {
  give_back([promised](gpu::Executor& gpus) { gpus.release(promised); });
}

void unpin(void* pinned) {
  give_back([pinned](gpu::Executor& gpus) { gpus.unpin(static_cast<std::byte*>(pinned)); });
}

}  // namespace gpublas::route::shared_gpu
