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

struct Channel {
  std::atomic<gpu::Executor*> executor{nullptr};  // never destroyed, since any thread may be reading it
  std::atomic<bool> is_in_process{false};
  int failures_in_a_row = 0;
};
using ChannelSet = std::bitset<kMostChannels>;

// None of these has a destructor, so calls made during exit find them intact.
constinit std::atomic<const char*> unusable{nullptr};
constinit std::atomic<bool> exiting{false};
constinit std::atomic<int> opened{0};
constinit std::atomic<bool> service_may_poll{false};  // after a call on the first channel
constinit std::array<Channel, kMostChannels> channels;
// Constant on Linux. Windows sets a DLL up before any that calls it.
ChannelQueue queue;  // NOLINT(bugprone-throwing-static-initialization)
thread_local ChannelSet held_for_fork;
thread_local bool is_in_queue = false;  // this thread holds a channel, or waits for one

gpu::Executor* first_executor() { return channels.front().executor; }

// Lets other threads' calls to CUDA end. Those to the service can simply be left.
ChannelSet take_all_channels() {
  const os::CallerShielded shielded;
  const Stopwatch waiting;
  ChannelSet held;
  for (int channel = 0; channel < kMostChannels && has_own_cuda() && !is_in_queue; ++channel)
    held[channel] = queue.take({.patience = kPatienceWithLocks - waiting.seconds(), .channel = channel}).has_value();
  return held;
}

void give_back_all(ChannelSet held) {
  for (int channel = 0; channel < kMostChannels; ++channel) {
    if (held[channel]) queue.give_back(channel);
  }
}

// In a call, CUDA may hold locks of the C library, which would hang the child's exit.
void await_call_before_fork() { held_for_fork = take_all_channels(); }
void resume_after_fork() { give_back_all(held_for_fork); }

// The child has none of the parent's channels, threads or usable locks, so it begins afresh.
void leave_to_parent() {
  // They stay within reach, or a leak checker would report them.
  static constinit std::array<gpu::Executor*, kMostChannels> parents{};
  for (int channel = 0; channel < kMostChannels; ++channel) {
    if (channels[channel].executor != nullptr) parents[channel] = channels[channel].executor;
    std::construct_at(&channels[channel]);
  }
  std::construct_at(&queue);
  opened = 0;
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
  give_back_all(take_all_channels());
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
  // Fewer cannot keep a large ring full.
  constexpr int kThreadsForLargeStaging = 4;
  auto [numbers, cap] = choose_devices(settings(), count_devices());
  // GPU memory counts against `ulimit -v` too.
  if (const std::size_t spare = os::spare_address_space(); spare != SIZE_MAX && has_own_cuda())
    cap.bytes = std::min(cap.bytes, static_cast<Index>(spare / 4));
  WorkerPool* pool = WorkerPool::shared();
  if (pool == nullptr) throw std::bad_alloc();
  const auto open = [](int number) { return open_device(number, configured_threads() >= kThreadsForLargeStaging); };
  return new gpu::Executor(open, numbers, *pool, configured_threads(), cap, settings().reproducible);
}

gpu::Executor* make_further_executor(std::size_t channel) {
  const std::vector<int>& numbers = first_executor()->numbers();
  const auto open = [](int number) { return open_device(number, false); };
  return first_executor()->sibling(open, numbers[channel % numbers.size()]).release();
}

void open_devices(Channel& own) {
  const auto channel = static_cast<int>(&own - channels.data());
  if (own.executor != nullptr) {
    own.executor.load()->reopen();
  } else {
    own.executor = channel == 0 ? make_first_executor() : make_further_executor(channel);
    for (int known = opened; known <= channel && !opened.compare_exchange_weak(known, channel + 1);) continue;
  }
  // A channel's staging memory has a say in the bits.
  if (channel == 0 && !settings().reproducible) queue.limit(std::max(own_cpus(), kLeastChannels));
}

void open_in_process(Channel& own) {
  stay_first_at_exit(stop_for_exit);
  const os::Loading loading;
  start_own_cuda();
  open_devices(own);
  own.is_in_process = true;
}

bool open_through_service(Channel& own, double patience) {
  while (await_service(patience)) {
    try {
      open_devices(own);
      return true;
    } catch (const gpu::DeviceLost&) {  // NOLINT(bugprone-empty-catch): another is started, a few times at most
    }
  }
  return false;
}

// For the holder of the channel.
bool open_if_closed(Channel& own, const Claim& claim) try {
  const bool wants_service = uses_service();
  gpu::Executor* executor = own.executor;
  if (executor != nullptr && own.is_in_process != wants_service && (!wants_service || executor->is_reachable()))
    return true;
  refuse_unless_able();
  if (wants_service) return open_through_service(own, claim.patience >= Claim::kForever ? Claim::kForever : 0);
  open_in_process(own);
  return true;
} catch (const std::exception& error) {
  if (&own == channels.data()) give_up_starting(error);
  queue.limit(static_cast<int>(&own - channels.data()));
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

bool start() { return is_ready() ? unusable == nullptr : static_cast<bool>(Lease(kFirstChannel)); }
bool started() { return first_executor() != nullptr; }
bool is_ready() { return started() && (uses_service() ? service::was_ready() : channels.front().is_in_process.load()); }

bool has_service_within(double seconds) try {
  refuse_unless_able();
  return await_service(seconds);
} catch (const std::exception& error) {
  give_up_starting(error);
  return false;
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

int channels_opened() { return opened; }

Lease::Lease(const Claim& claim, std::size_t kind_of_use) {
  if (is_in_queue || os::must_work_alone() || unusable != nullptr) return;
  program_uses_cuda();
  Claim bounded = claim;
  if (!uses_service() && !is_ready()) bounded.patience = std::min(claim.patience, kPatienceWithLocks);
  if (!wait(bounded)) {
    if (settings().reproducible) warn_about_gpu("a call gave up waiting for the GPU to start, so bits may differ");
    return;
  }
  while (unusable == nullptr && !open_if_closed(channels[channel()], claim)) {
    // The channels before this one still serve.
    if (channel() == 0 || claim.channel || claim.patience < Claim::kForever) return;
    queue.give_back(channel());
    channel_ = queue.take({.memory_share = claim.memory_share, .channel = 0});
  }
  if (unusable != nullptr) return;
  gpus_ = channels[channel()].executor;
  if (channels[channel()].is_in_process) kind_of_use_ = kind_of_use;
}

Lease::Lease(ToGiveBack purpose) {
  if (channels[purpose.channel].executor == nullptr || exiting || is_in_queue || os::must_work_alone()) return;
  if (wait({.channel = purpose.channel}) && !exiting) gpus_ = channels[purpose.channel].executor;
}

Lease::~Lease() {
  if (kind_of_use_) {
    stay_first_at_exit(stop_for_exit, *kind_of_use_);
    if (!gpus_->works()) give_up("it failed");
  }
  if (channel_ == 0 && !channels.front().is_in_process) service_may_poll = true;
  if (channel_) queue.give_back(*channel_);
  if (shielded_) is_in_queue = false;
}

void Lease::note_outcome(const std::optional<gpu::DeviceError>& failure) const {
  constexpr int kMostFailures = 3;
  Channel& own = channels[channel()];
  own.failures_in_a_row = failure ? own.failures_in_a_row + 1 : 0;
  if (failure && (own.failures_in_a_row >= kMostFailures || (own.is_in_process && !gpus_->works())))
    give_up(failure->what());
}

bool Lease::wait(const Claim& claim) {
  shielded_.emplace();
  is_in_queue = true;
  channel_ = queue.take(claim);
  return channel_.has_value();
}

void let_service_sleep() {
  if (!service_may_poll || !service_may_poll.exchange(false) || !queue.take({.patience = 0, .channel = 0})) return;
  if (gpu::Executor* first = first_executor()) first->spare_a_core(false);
  queue.give_back(0);
}

bool release_memory_of_idle_channels() {
  bool has_released = false;
  for (int channel = 0; channel < opened; ++channel) {
    if (channels[channel].executor == nullptr || !queue.take({.patience = 0, .channel = channel})) continue;
    gpu::Executor& idle = *channels[channel].executor;
    has_released = has_released || idle.holds_working_memory();
    idle.release_working_memory();
    queue.give_back(channel);
  }
  return has_released;
}

}  // namespace gpublas::route::shared_gpu
