#include "route/shared_gpu/lease.h"

#include <array>
#include <atomic>
#include <cstdio>

#include "core/message.h"
#include "core/once.h"
#include "core/settings.h"
#include "host/gate.h"
#include "os/machine.h"
#include "os/process.h"
#include "os/shared_library.h"
#include "route/shared_gpu/device_choice.h"
#include "route/shared_gpu/exit_hook.h"

namespace gpublas::route::shared_gpu {
namespace {

// A library's constructor holds the loader's lock, and must not wait for ever for a thread that needs that lock.
constexpr double kPatienceWithLocks = 5;

// None of these has a destructor, so calls made during exit find them intact.
constinit std::atomic<const char*> unusable{nullptr};
constinit std::atomic<bool> asked_for{false};
constinit std::atomic<bool> starting{false};
constinit std::atomic<gpu::Executor*> executor{nullptr};  // never replaced
constinit std::atomic<bool> forked{false};
constinit std::atomic<bool> exiting{false};
// Constant on Linux. Windows sets a DLL up before any that calls it.
CallerQueue queue;  // NOLINT(bugprone-throwing-static-initialization)
thread_local bool forks_in_turn = false;
thread_local bool in_line = false;  // this thread has the turn, or waits for it

Claim with_patience_for_locks(Claim claim) {
  if (executor == nullptr) claim.patience = std::min(claim.patience, kPatienceWithLocks);
  return claim;
}

// In a call, CUDA may hold locks of the C library, which would hang the child's exit.
void await_call_before_fork() {
  const os::CallerShielded shielded;
  forks_in_turn = asked_for && !forked && !in_line && queue.take({.patience = kPatienceWithLocks});
}

void resume_after_fork() {
  if (forks_in_turn) queue.pass_on();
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
  if (!forked && !in_line) {
    const os::CallerShielded shielded;
    if (queue.take({.patience = kPatienceWithLocks})) queue.pass_on();
  }
  host::retire();
}

void open_executor() {
  starting = true;
  stay_first_at_exit(stop_for_exit);
  try {
    if (settings().privileged) throw gpu::DeviceError("the program is setuid or setgid, or has capabilities");
    if (settings().devices.none) throw gpu::DeviceError("GPUBLAS_DEVICES says none");
    const os::Loading loading;
    auto [numbers, cap] = choose_devices(settings(), gpu::count_devices());
    // GPU memory counts against `ulimit -v` too.
    cap.bytes = std::min(cap.bytes, static_cast<Index>(os::spare_address_space() / 4));
    WorkerPool* pool = WorkerPool::shared();
    if (pool == nullptr) throw std::bad_alloc();
    executor = new gpu::Executor(gpu::open_device, numbers, *pool, configured_threads(), cap, settings().reproducible);
  } catch (const std::exception& error) {
    Lease::give_up(error.what());
    if (current_mode() == Mode::gpu) warn_about_gpu("GPUBLAS_MODE=gpu, but calls run on the CPU: %s", error.what());
  }
  starting = false;
}

}  // namespace

bool start() {
  if (!started()) const Lease starter(Claim{});
  return started() && unusable == nullptr;
}

bool started() { return executor != nullptr; }
bool is_starting() { return starting; }
const char* why_unusable() { return unusable; }
const gpu::Executor* started_executor() { return executor; }
bool may_ask_driver() { return !forked && !os::must_work_alone(); }

Lease::Lease(const Claim& claim, std::size_t kind_of_use) {
  if (in_line || os::must_work_alone() || unusable != nullptr || (executor == nullptr && !may_start())) return;
  if (!wait(claim)) {
    if (settings().reproducible) warn_about_gpu("a call gave up waiting for the GPU to start, so bits may differ");
    return;
  }
  if (unusable == nullptr && executor == nullptr) open_executor();
  if (unusable != nullptr) return;
  gpus_ = executor;
  kind_of_use_ = kind_of_use;
}

Lease::Lease(ToGiveBack) {
  if (executor == nullptr || exiting || in_line || !may_ask_driver()) return;
  if (wait({}) && !exiting) gpus_ = executor;
}

Lease::~Lease() {
  if (kind_of_use_) {
    stay_first_at_exit(stop_for_exit, *kind_of_use_);
    if (!gpus_->works()) give_up("it failed");
  }
  if (has_turn_) queue.pass_on();
  if (shielded_) in_line = false;
}

bool Lease::wait(const Claim& claim) {
  shielded_.emplace();
  in_line = true;
  return has_turn_ = queue.take(with_patience_for_locks(claim));
}

// Other threads may be reading the first cause.
void Lease::give_up(const char* cause) {
  static constinit std::array<char, 256> first_cause{};
  if (unusable != nullptr) return;
  std::snprintf(first_cause.data(), first_cause.size(), "%s", cause);
  unusable = first_cause.data();
}

}  // namespace gpublas::route::shared_gpu
