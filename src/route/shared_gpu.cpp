#include "route/shared_gpu.h"

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <vector>

#include "core/counters.h"
#include "core/message.h"
#include "core/once.h"
#include "core/settings.h"
#include "core/stopwatch.h"
#include "gpu/executor.h"
#include "gpu/trace_range.h"
#include "os/process.h"
#include "os/threads.h"
#include "route/device_choice.h"
#include "route/exit_hook.h"
#include "route/on_cpu.h"
#include "route/through_host.h"

namespace gpublas::route::shared_gpu {
namespace {

constexpr int kMostFailures = 3;
// A library's constructor holds the loader's lock, and must not wait for ever for a thread that needs that lock.
constexpr double kPatienceWithLocks = 5;
// Working memory goes back after one to two such periods without use.
constexpr std::chrono::seconds kIdlePeriod{2};

// None of these has a destructor, so calls made during exit find them intact.
constinit std::atomic<const char*> unusable{nullptr};
constinit std::atomic<bool> asked_for{false};
constinit std::atomic<bool> starting{false};
constinit std::atomic<gpu::Executor*> executor{nullptr};  // never replaced
constinit std::atomic<bool> forked{false};
constinit std::atomic<bool> exiting{false};
// Constant on Linux. Windows sets a DLL up before any that calls it.
Turns turns;  // NOLINT(bugprone-throwing-static-initialization)
thread_local bool forks_in_turn = false;
thread_local bool in_line = false;  // this thread has the turn, or waits for it

// Guarded by the turn.
constinit std::array<char, 256> last_cause{};
constinit int failures = 0;
constinit bool watching_memory = false;

class Turn {
 public:
  explicit Turn(Claim claim = {}) {
    in_line = true;
    if (executor == nullptr) claim.patience = std::min(claim.patience, kPatienceWithLocks);
    granted_ = turns.take(claim);
  }
  ~Turn() {
    if (granted_) turns.pass_on();
    in_line = false;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  [[nodiscard]] bool granted() const { return granted_; }

 private:
  os::CallerShielded shielded_;
  bool granted_ = false;
};

// Other threads may be reading the first cause.
void give_up(const char* cause) {
  if (unusable != nullptr) return;
  std::snprintf(last_cause.data(), last_cause.size(), "%s", cause);
  unusable = last_cause.data();
}

// In a call, CUDA may hold locks of the C library, which would hang the child's exit.
void await_call_before_fork() {
  const os::CallerShielded shielded;
  forks_in_turn = asked_for && !forked && !in_line && turns.take({.patience = kPatienceWithLocks});
}

void resume_after_fork() {
  if (forks_in_turn) turns.pass_on();
}

// CUDA does not survive a fork, and the child has neither our threads nor a usable lock.
void leave_to_parent() {
  if (!asked_for) return;
  forked = true;
  unusable = "the parent process had started it before forking";
}

bool watches_forks() {
  return once([] { return os::on_fork(await_call_before_fork, resume_after_fork, leave_to_parent); });
}

// A handler that is registered later misses a fork that is already under way.
[[gnu::constructor]] void watch_forks_from_the_start() { watches_forks(); }

bool may_start() {
  asked_for = true;
  if (os::Loading::was_cut_short()) unusable = "the parent process was loading libraries as it forked";
  return watches_forks() && unusable == nullptr;
}

// Lets another thread's call end first. Its next one must not meet the host BLAS in the midst of its own clean-up.
void stop_for_exit() {
  exiting = true;
  unusable = "the process is exiting";
  if (!forked && !in_line) const Turn wait;
  host::retire();
}

void open_executor() {
  starting = true;
  stay_first_at_exit(stop_for_exit);
  try {
    if (settings().privileged) throw gpu::DeviceError("the program is setuid or setgid, or has capabilities");
    const os::Loading loading;
    const auto [numbers, cap] = choose_devices(settings(), gpu::count_devices());
    executor = new gpu::Executor(gpu::open_device, numbers, configured_threads(), cap, settings().reproducible);
  } catch (const std::exception& error) {
    give_up(error.what());
    if (current_mode() == Mode::gpu) warn_about_gpu("GPUBLAS_MODE=gpu, but calls run on the CPU: %s", error.what());
  }
  starting = false;
}

// What the GPUs hold is given back even after failures have put them out of use. False if there is nothing to be done.
template <class Action>
bool give_back(Action action) {
  if (executor == nullptr || forked || exiting || in_line || os::must_work_alone()) return false;
  const Turn turn;
  if (!turn.granted() || exiting) return false;
  action(*executor.load());
  return true;
}

// A thread of its own, which ends once there is no memory to watch.
void watch_memory(int /*number*/) {
  bool goes_on = true;
  const auto trim = [&](gpu::Executor& gpus) {
    gpus.release_unused_memory();
    watching_memory = goes_on = gpus.holds_working_memory();
  };
  do std::this_thread::sleep_for(kIdlePeriod);
  while (give_back(trim) && goes_on);
}

void have_memory_watched(const gpu::Executor& gpus) {
  if (watching_memory || !gpus.holds_working_memory()) return;
  for (std::thread& thread : os::start_threads(1, watch_memory)) thread.detach(), watching_memory = true;
}

// Waits for the turn, and starts the GPUs if need be. Does nothing if they are out of use, if the wait is too long, or
// if this thread has the turn already: the host may call us while it finishes a failed call.
template <class Action>
void with_executor(const Claim& claim, Action action) {
  if (in_line || os::must_work_alone() || unusable != nullptr || (executor == nullptr && !may_start())) return;
  const Turn turn(claim);
  if (!turn.granted()) {
    if (settings().reproducible) warn_about_gpu("a call gave up waiting for the GPU to start, so bits may differ");
    return;
  }
  if (unusable == nullptr && executor == nullptr) open_executor();
  if (unusable != nullptr) return;
  gpu::Executor& gpus = *executor;
  action(gpus);
  stay_first_at_exit(stop_for_exit);
  have_memory_watched(gpus);
  if (!gpus.works()) give_up("it failed");
}

Claim claim_to_move(const Matrix& bytes) { return {.seconds = static_cast<double>(bytes.rows) / gpu::Rates().link}; }

// Calls that differ in this may take different paths through cuBLAS.
std::size_t kind_of_use(const Call& call) {
  const std::size_t routine = (ordinal(call.routine) * kPrecisions + ordinal(call.precision)) * 16 +
                              ordinal(call.op_a) * 4 + ordinal(call.op_b);
  return routine * 64 + static_cast<std::size_t>(std::ilogb(call.flops() + 1));
}

void note_failure(const Call& call, const gpu::DeviceError& cause, bool output_lost) {
  Counters::add(GPUBLAS_GPU_FAILURES);
  ++failures;
  if (output_lost) {
    print_line("%s: the GPU failed (%s) while updating an array in its own memory; the output is undefined",
               routine_name(call.routine, call.precision).data(), cause.what());
  } else {
    warn_about_gpu("the GPU failed (%s); the call was finished on the CPU", cause.what());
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
  if (!started()) with_executor({}, [](gpu::Executor& /*gpus*/) {});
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
  if (forked || os::must_work_alone()) return;
  gpu::examine(task);
  if (const gpu::Executor* known = executor) known->promises().mark(task);
}

Result offer(const gpu::Task& task, Reason why, const Claim& claim) {
  std::optional<Result> result;
  const Stopwatch watch;
  with_executor(claim, [&](gpu::Executor& gpus) {
    const double waited = watch.seconds();
    using enum gpu::Outcome::Kind;
    const gpu::TraceRange range(routine_name(task.call.routine, task.call.precision).data());
    const auto moved = [](gpublas_counter_id id) { return settings().log != LogLevel::off ? Counters::total(id) : 0; };
    const Index up = moved(GPUBLAS_BYTES_UPLOADED);
    const Index down = moved(GPUBLAS_BYTES_DOWNLOADED);
    const auto [kind, cause] = gpus.run(task, task.has(gpu::Memory::device) ? on_cpu_from_anywhere : on_cpu);
    if (cause) note_failure(task.call, *cause, kind == lost);
    const Reason refusal = kind == no_memory   ? Reason::no_gpu_memory
                           : kind == elsewhere ? Reason::out_of_reach
                           : kind == declined  ? Reason::declined
                                               : Reason::gpu_failed;
    result = {kind == done ? why : refusal, waited, moved(GPUBLAS_BYTES_UPLOADED) - up,
              moved(GPUBLAS_BYTES_DOWNLOADED) - down};
    stay_first_at_exit(stop_for_exit, kind_of_use(task.call));
  });
  return result.value_or(Result{unusable != nullptr ? Reason::no_gpu : Reason::gpu_busy});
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
  with_executor(claim_to_move(bytes), [&](gpu::Executor& gpus) {
    kept = gpu::locate(bytes.data).memory <= gpu::Memory::pinned && gpus.promise(bytes);
  });
  return kept;
}

void pin(const Matrix& bytes) {
  if (current_mode() == Mode::cpu) return;
  with_executor(claim_to_move(bytes), [&](gpu::Executor& gpus) { gpus.pin(bytes.data, bytes.rows); });
}

void release(const void* promised) {
  give_back([promised](gpu::Executor& gpus) { gpus.release(promised); });
}

void unpin(void* pinned) {
  give_back([pinned](gpu::Executor& gpus) { gpus.unpin(static_cast<std::byte*>(pinned)); });
}

void release_working_memory() {
  give_back([](gpu::Executor& gpus) { gpus.release_working_memory(); });
}

}  // namespace gpublas::route::shared_gpu
