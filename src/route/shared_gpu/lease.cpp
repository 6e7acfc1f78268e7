#include "route/shared_gpu/lease.h"

#include <array>
#include <atomic>
#include <bitset>
#include <cstdio>

#include "core/counters.h"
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
#include "service/client.h"

namespace gpublas::route::shared_gpu {
namespace {

// A library's constructor holds the loader's lock, and must not wait for ever for a thread that is loading CUDA.
constexpr double kPatienceWithLocks = 5;

struct Lane {
  CallerQueue queue;
  std::atomic<gpu::Executor*> executor{nullptr};  // never destroyed, since any thread may be reading it
  std::atomic<bool> is_in_process{false};
  int failures_in_a_row = 0;
};
using Turns = std::bitset<kLanes>;

// None of these has a destructor, so calls made during exit find them intact.
constinit std::atomic<const char*> unusable{nullptr};
constinit std::atomic<bool> exiting{false};
constinit std::atomic<Index> other_lanes_bytes{0};
constinit std::atomic<int> allowed_lanes{1};
// Constant on Linux. Windows sets a DLL up before any that calls it.
std::array<Lane, kLanes> lanes;  // NOLINT(bugprone-throwing-static-initialization)
thread_local Turns turns_for_fork;
thread_local bool in_line = false;  // this thread has a turn, or waits for one

gpu::Executor* first_executor() { return lanes.front().executor; }

int lane_for(const Claim& claim) {
  int best = 0;
  if (!claim.takes_any_lane || allowed_lanes == 1) return best;
  double shortest = lanes.front().queue.foreseen_wait();
  for (int lane = 1; lane < allowed_lanes && shortest >= 0; ++lane) {
    const double wait = lanes[lane].queue.foreseen_wait();
    if (wait < shortest) best = lane;
    shortest = std::min(shortest, wait);
  }
  return best;
}

// Lets other threads' calls to CUDA end. Those to the service can simply be left.
Turns take_all_turns() {
  const os::CallerShielded shielded;
  const Stopwatch waiting;
  Turns turns;
  for (int lane = 0; lane < kLanes && has_own_cuda() && !in_line; ++lane)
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
void resume_after_fork() { pass_on(turns_for_fork); }

// The child has none of the parent's channels, threads or usable locks, so it begins afresh.
void leave_to_parent() {
  // They stay within reach, or a leak checker would report them.
  static constinit std::array<gpu::Executor*, kLanes> parents{};
  for (int lane = 0; lane < kLanes; ++lane) {
    if (lanes[lane].executor != nullptr) parents[lane] = lanes[lane].executor;
    std::construct_at(&lanes[lane]);
  }
  allowed_lanes = 1;
  other_lanes_bytes = 0;
  for (const auto level : {GPUBLAS_PINNED_BYTES, GPUBLAS_DEVICE_BYTES}) Counters::add(level, -Counters::total(level));
  if (!leave_cuda_to_parent()) unusable = "the parent process had started it before forking";
}

bool watches_forks() {
  return once([] { return os::on_fork(await_call_before_fork, resume_after_fork, leave_to_parent); });
}

// A handler that is registered later misses a fork that is already under way.
[[gnu::constructor]] void watch_forks_from_the_start() { watches_forks(); }

// Lets another thread's call end first. Its next one must not meet the host BLAS in the midst of its own clean-up.
void stop_for_exit() {
  exiting = true;
  unusable = "the process is exiting";
  pass_on(take_all_turns());
  host::retire();
}

// Other threads may be reading the first cause.
void give_up(const char* cause) {
  static constinit std::array<char, 256> first_cause{};
  static constinit std::atomic_flag has_cause;
  if (unusable != nullptr || has_cause.test_and_set()) return;
  std::snprintf(first_cause.data(), first_cause.size(), "%s", cause);
  unusable = first_cause.data();
}

void give_up_starting(const std::exception& error) {
  give_up(error.what());
  if (current_mode() == Mode::gpu) {
    warn_about_gpu("GPUBLAS_MODE=gpu, but calls run on the CPU: %s", error.what());
  } else if (uses_service() && dynamic_cast<const gpu::NoGpu*>(&error) == nullptr) {
    warn_about_gpu("calls run on the CPU, as the GPU service cannot be used: %s", error.what());
  }
}

void refuse_if_ruled_out() {
  if (settings().privileged) throw gpu::NoGpu("the program is setuid or setgid, or has capabilities");
  if (settings().devices.none) throw gpu::NoGpu("GPUBLAS_DEVICES says none");
}

void refuse_unless_able() {
  refuse_if_ruled_out();
  if (os::Loading::was_cut_short()) throw gpu::NoGpu("the parent process was loading libraries as it forked");
  if (!watches_forks()) throw std::bad_alloc();
}

gpu::Executor* make_first_executor() {
  auto [numbers, cap] = choose_devices(settings(), count_devices());
  // GPU memory counts against `ulimit -v` too.
  if (const std::size_t spare = os::spare_address_space(); spare != SIZE_MAX && has_own_cuda())
    cap.bytes = std::min(cap.bytes, static_cast<Index>(spare / 4));
  WorkerPool* pool = WorkerPool::shared();
  if (pool == nullptr) throw std::bad_alloc();
  auto* first = new gpu::Executor(open_device, numbers, *pool, configured_threads(), cap, settings().reproducible);
  // Other lanes would take memory beyond any cap.
  if (cap.share == 1 && cap.bytes == MemoryCap().bytes && numbers.size() == 1 && !settings().reproducible)
    other_lanes_bytes = first->resources().memory / 16;
  return first;
}

void open_devices(Lane& lane) {
  if (lane.executor != nullptr) {
    lane.executor.load()->reopen();
  } else {
    lane.executor = &lane == lanes.data() ? make_first_executor()
                                          : first_executor()->sibling({.bytes = other_lanes_bytes}).release();
  }
}

void open_in_process(Lane& lane) {
  stay_first_at_exit(stop_for_exit);
  const os::Loading loading;
  start_own_cuda();
  open_devices(lane);
  lane.is_in_process = true;
}

bool open_through_service(Lane& lane, double patience) {
  while (await_service(patience)) {
    try {
      open_devices(lane);
      return true;
    } catch (const gpu::DeviceLost&) {  // NOLINT(bugprone-empty-catch): another is started, a few times at most
    }
  }
  return false;
}

// For the holder of the lane's turn.
bool open_if_closed(Lane& lane, const Claim& claim) try {
  const bool wants_service = uses_service();
  gpu::Executor* executor = lane.executor;
  if (executor != nullptr && lane.is_in_process != wants_service && (!wants_service || executor->is_reachable()))
    return true;
  refuse_unless_able();
  if (wants_service) return open_through_service(lane, claim.patience >= Claim::kForever ? Claim::kForever : 0);
  open_in_process(lane);
  return true;
} catch (const std::exception& error) {
  if (&lane == lanes.data()) give_up_starting(error);
  other_lanes_bytes = 0;
  allowed_lanes = 1;
  return false;
}

}  // namespace

bool is_gpu_present() {
  return once([] {
    try {
      refuse_if_ruled_out();
      gpu::require_gpu();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  });
}

bool start() { return is_ready() ? unusable == nullptr : static_cast<bool>(Lease(Claim{})); }
bool started() { return first_executor() != nullptr; }
bool is_ready() { return started() && (uses_service() ? service::was_ready() : lanes.front().is_in_process.load()); }

double seconds_until_service() try {
  refuse_unless_able();
  return service::seconds_until_ready();
} catch (const std::exception& error) {
  give_up_starting(error);
  return Claim::kForever;
}

void rule_out_if_hopeless() try {
  const os::CallerShielded shielded;
  refuse_if_ruled_out();
  if (!started()) gpu::require_gpu();
} catch (const std::exception& error) {
  give_up(error.what());
}

const char* why_unusable() { return unusable; }
const gpu::Executor* started_executor() { return first_executor(); }

int lanes_in_use() {
  return static_cast<int>(std::ranges::count_if(lanes, [](const Lane& lane) { return lane.queue.is_held(); }));
}

Index bytes_of_other_lanes() { return other_lanes_bytes; }

void allow_another_lane() {
  if (int allowed = allowed_lanes; allowed < kLanes) allowed_lanes.compare_exchange_strong(allowed, allowed + 1);
}

Lease::Lease(const Claim& claim, std::size_t kind_of_use) {
  if (in_line || os::must_work_alone() || unusable != nullptr) return;
  program_uses_cuda();
  lane_ = lane_for(claim);
  Claim bounded = claim;
  if (!uses_service() && !is_ready()) bounded.patience = std::min(claim.patience, kPatienceWithLocks);
  if (!wait(bounded)) {
    if (settings().reproducible) warn_about_gpu("a call gave up waiting for the GPU to start, so bits may differ");
    return;
  }
  if (unusable != nullptr || !open_if_closed(lanes[lane_], claim)) return;
  gpus_ = lanes[lane_].executor;
  if (lanes[lane_].is_in_process) kind_of_use_ = kind_of_use;
}

Lease::Lease(ToGiveBack purpose) : lane_(purpose.lane) {
  if (lanes[lane_].executor == nullptr || exiting || in_line || os::must_work_alone()) return;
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

void Lease::note_outcome(const std::optional<gpu::DeviceError>& failure) const {
  constexpr int kMostFailures = 3;
  Lane& lane = lanes[lane_];
  lane.failures_in_a_row = failure ? lane.failures_in_a_row + 1 : 0;
  if (failure && (lane.failures_in_a_row >= kMostFailures || (lane.is_in_process && !gpus_->works())))
    give_up(failure->what());
}

bool Lease::wait(const Claim& claim) {
  shielded_.emplace();
  in_line = true;
  return has_turn_ = lanes[lane_].queue.take(claim);
}

}  // namespace gpublas::route::shared_gpu
