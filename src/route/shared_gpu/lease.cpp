#include "route/shared_gpu/lease.h"

#include <array>
#include <atomic>
#include <bitset>
#include <cstdio>

#include "core/message.h"
#include "core/once.h"
#include "core/settings.h"
#include "core/stopwatch.h"
#include "host/gate.h"
#include "os/machine.h"
#include "os/process.h"
#include "os/shared_library.h"
#include "route/shared_gpu/device_choice.h"
#include "route/shared_gpu/exit_hook.h"
#include "route/shared_gpu/seat.h"

namespace gpublas::route::shared_gpu {
namespace {

struct Lane {
  CallerQueue queue;
  std::atomic<gpu::Executor*> executor{nullptr};  // never replaced
};
using Turns = std::bitset<kLanes>;

// None of these has a destructor, so calls made during exit find them intact.
constinit std::atomic<const char*> unusable{nullptr};
constinit std::atomic<bool> asked_for{false};
constinit std::atomic<bool> starting{false};
constinit std::atomic<bool> forked{false};
constinit std::atomic<bool> exiting{false};
constinit std::atomic<Index> other_lanes_bytes{0};
constinit std::atomic<int> lanes_left_to_open{0};
// Constant on Linux. Windows sets a DLL up before any that calls it.
std::array<Lane, kLanes> lanes;  // NOLINT(bugprone-throwing-static-initialization)
thread_local Turns turns_for_fork;
thread_local bool in_line = false;  // this thread has a turn, or waits for one

gpu::Executor* first_executor() { return lanes.front().executor; }

Claim with_patience_for_locks(Claim claim) {
  if (!started()) claim.patience = std::min(claim.patience, kPatienceWithLocks);
  return claim;
}

int lane_for(const Claim& claim) {
  int best = 0;
  if (!claim.takes_any_lane || lanes[1].executor == nullptr) return best;
  double shortest = lanes.front().queue.foreseen_wait();
  for (int lane = 1; lane < kLanes && shortest >= 0 && lanes[lane].executor != nullptr; ++lane) {
    const double wait = lanes[lane].queue.foreseen_wait();
    if (wait < shortest) best = lane;
    shortest = std::min(shortest, wait);
  }
  return best;
}

// Lets the errand's present stage and other threads' calls end.
Turns take_all_turns() {
  const os::CallerShielded shielded;
  const Stopwatch waiting;
  errand::call_off(in_line ? 0 : kPatienceWithLocks);
  Turns turns;
  for (int lane = 0; lane < kLanes && asked_for && !forked && !in_line; ++lane)
    turns[lane] = lanes[lane].queue.take({.patience = kPatienceWithLocks - waiting.seconds()});
  return turns;
}

void pass_on(Turns turns) {
  for (int lane = 0; lane < kLanes; ++lane) {
    if (turns[lane]) lanes[lane].queue.pass_on();
  }
}

// In a call, CUDA may hold locks of the C library, which would hang the child's exit.
void await_call_before_fork() { turns_for_fork = take_all_turns(); }

void resume_after_fork() {
  pass_on(turns_for_fork);
  errand::allow();
}

// CUDA does not survive a fork, and the child has neither our threads nor a usable lock.
void leave_to_parent() {
  errand::forget_in_child();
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
  pass_on(take_all_turns());
  host::retire();
}

void refuse_if_ruled_out() {
  if (settings().privileged) throw gpu::DeviceError("the program is setuid or setgid, or has capabilities");
  if (settings().devices.none) throw gpu::DeviceError("GPUBLAS_DEVICES says none");
}

// False if the errand has been called off. Another can go on from there.
bool prepare_in_stages(const std::vector<int>& numbers) {
  if (!errand::is_called_off()) gpu::load_libraries();
  for (const int number : numbers) {
    if (!errand::is_called_off()) gpu::make_context(number);
  }
  return !errand::is_called_off();
}

void make_first_executor() {
  refuse_if_ruled_out();
  const os::Loading loading;
  auto [numbers, cap] = choose_devices(settings(), gpu::count_devices());
  if (errand::is_this_thread() && !prepare_in_stages(numbers)) return;
  // GPU memory counts against `ulimit -v` too.
  if (const std::size_t spare = os::spare_address_space(); spare != SIZE_MAX)
    cap.bytes = std::min(cap.bytes, static_cast<Index>(spare / 4));
  if (!cap.chosen && settings().ranks.count == 1) cap.share *= seat::share_of_memory();
  WorkerPool* pool = WorkerPool::shared();
  if (pool == nullptr) throw std::bad_alloc();
  auto* first = new gpu::Executor(gpu::open_device, numbers, *pool, configured_threads(), cap, settings().reproducible);
  // Other lanes would take memory beyond any cap.
  if (cap.share == 1 && cap.bytes == MemoryCap().bytes && numbers.size() == 1 && !settings().reproducible) {
    other_lanes_bytes = first->resources().memory / 16;
    lanes_left_to_open = kLanes - 1;
  }
  lanes.front().executor = first;
}

void open_executor() {
  starting = true;
  stay_first_at_exit(stop_for_exit);
  try {
    make_first_executor();
  } catch (const std::exception& error) {
    Lease::give_up(error.what());
    seat::give_up();
    if (current_mode() == Mode::gpu) warn_about_gpu("GPUBLAS_MODE=gpu, but calls run on the CPU: %s", error.what());
  }
  starting = false;
}

}  // namespace

bool is_gpu_present() {
  return once([] {
    try {
      refuse_if_ruled_out();
      const os::Loading loading;
      gpu::find_driver();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  });
}

bool start() {
  if (!started()) const Lease starter(Claim{});
  return started() && unusable == nullptr;
}

bool send_errand(errand::Work work) {
  if (errand::under_way() != nullptr || os::must_work_alone() || !may_start()) return false;
  stay_first_at_exit(stop_for_exit);
  return errand::begin(work);
}

void rule_out_if_hopeless() {
  if (asked_for || os::Loading::was_cut_short() || !may_ask_driver()) return;
  const host::Search search;
  const os::CallerShielded shielded;
  try {
    refuse_if_ruled_out();
    const os::Loading loading;
    if (search.admitted()) gpu::find_driver();
  } catch (const std::exception& error) {
    Lease::give_up(error.what());
  }
}

bool started() { return first_executor() != nullptr; }
bool is_starting() { return starting; }
const char* why_unusable() { return unusable; }
const gpu::Executor* started_executor() { return first_executor(); }
bool may_ask_driver() { return !forked && !os::must_work_alone(); }

int lanes_in_use() {
  return static_cast<int>(std::ranges::count_if(lanes, [](const Lane& lane) { return lane.queue.is_held(); }));
}

Index bytes_of_other_lanes() { return other_lanes_bytes; }
bool may_open_lane() { return lanes_left_to_open > 0; }

void open_lane() {
  if (!may_open_lane() || unusable != nullptr) return;
  try {
    lanes[kLanes - lanes_left_to_open].executor = first_executor()->sibling({.bytes = other_lanes_bytes}).release();
    --lanes_left_to_open;
  } catch (const std::exception&) {
    lanes_left_to_open = 0;
  }
}

Lease::Lease(const Claim& claim, std::size_t kind_of_use) {
  if (in_line || os::must_work_alone() || unusable != nullptr || (!started() && !may_start())) return;
  lane_ = lane_for(claim);
  if (!wait(claim)) {
    if (settings().reproducible) warn_about_gpu("a call gave up waiting for the GPU to start, so bits may differ");
    return;
  }
  if (unusable == nullptr && !started()) open_executor();
  if (unusable != nullptr || !started()) return;
  gpus_ = lanes[lane_].executor;
  kind_of_use_ = kind_of_use;
}

Lease::Lease(ToGiveBack purpose) : lane_(purpose.lane) {
  if (lanes[lane_].executor == nullptr || exiting || in_line || !may_ask_driver()) return;
  if (wait({}) && !exiting) gpus_ = lanes[lane_].executor;
}

Lease::~Lease() {
  if (kind_of_use_) {
    stay_first_at_exit(stop_for_exit, *kind_of_use_);
    if (!gpus_->works()) give_up("it failed");
  }
  if (has_turn_) lanes[lane_].queue.pass_on();
  if (shielded_) in_line = false;
}

bool Lease::wait(const Claim& claim) {
  shielded_.emplace();
  in_line = true;
  return has_turn_ = lanes[lane_].queue.take(with_patience_for_locks(claim));
}

// Other threads may be reading the first cause.
void Lease::give_up(const char* cause) {
  static constinit std::array<char, 256> first_cause{};
  static constinit std::atomic_flag has_cause;
  if (unusable != nullptr || has_cause.test_and_set()) return;
  std::snprintf(first_cause.data(), first_cause.size(), "%s", cause);
  unusable = first_cause.data();
}

}  // namespace gpublas::route::shared_gpu
