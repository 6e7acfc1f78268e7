#include "service/remote_device.h"

#include <csignal>

#include "core/backoff.h"
#include "core/counters.h"

namespace gpublas::service {
namespace {

bool has_passed(std::uint32_t count, std::uint32_t wanted) { return static_cast<std::int32_t>(count - wanted) >= 0; }

commands::Step as_command(const SolverCall& step) { return {step.routine, step.precision, step.arguments}; }

}  // namespace

RemoteDevice::RemoteDevice(Mapping channel, const gpu::Profile& profile, Peer peer)
    : channel_(std::move(channel)),
      control_(*reinterpret_cast<Control*>(channel_.bytes().data())),
      staging_(channel_.bytes().subspan(sizeof(Control))),
      spare_staging_(staging_),
      profile_(profile),
      peer_(std::move(peer)) {
  channel_.populate();
}

// The service wakes while the call is planned.
void RemoteDevice::enter() {
  require_open();
  // Asking at every step would cost a small call a tenth of its time.
  if (constexpr double kPause = 1e-3; since_seen_alive_.seconds() > kPause) {
    if (kill(peer_.process, 0) != 0 && errno == ESRCH) give_up("the service has ended");
    since_seen_alive_ = {};
  }
  queued_seconds_ = 0;
  if (peer_.cpus_each != nullptr) *peer_.cpus_each = control_.cpus_each.load();
  if (has_spare_core_) wake_service();
}

// Threads that wake while the service still polls are put two to a core, for milliseconds.
void RemoteDevice::spare_a_core(bool is_spare) noexcept {
  constexpr double kPatience = 60e-6;
  if (std::exchange(has_spare_core_, is_spare) == is_spare) return;
  control_.has_spare_core = is_spare ? 1 : 0;
  const auto is_asleep = [this] { return control_.is_asleep != 0; };
  for (const Stopwatch waiting; !is_spare && !os::poll_briefly(is_asleep) && waiting.seconds() < kPatience;) continue;
}

void RemoteDevice::leave() noexcept {
  const Index kernels = control_.emulated_kernels;
  Counters::add(GPUBLAS_EMULATED_KERNELS, kernels - std::exchange(counted_kernels_, kernels));
}

std::byte* RemoteDevice::ask_for_memory(const commands::Allocate& command) {
  return reinterpret_cast<std::byte*>(ask(command));  // NOLINT(performance-no-int-to-ptr)
}

std::byte* RemoteDevice::allocate_pinned(Index bytes) {
  if (bytes > std::ssize(spare_staging_)) throw DeviceError("the channel has too little pinned memory");
  return std::exchange(spare_staging_, spare_staging_.subspan(bytes)).data();
}

bool RemoteDevice::load_own_kernels() {
  return has_own_kernels_ = has_own_kernels_ || ask(commands::LoadOwnKernels{}) != 0;
}

std::optional<Index> RemoteDevice::scratch_for(const SolverCall& step) {
  const Index bytes = ask(commands::ScratchFor{as_command(step)});
  return bytes >= 0 ? std::optional(bytes) : std::nullopt;
}

void RemoteDevice::transfer(gpu::Queue queue, bool is_upload, const Matrix& on_device, const Matrix& pinned) {
  post(commands::Transfer{queue, is_upload, on_device, pinned.data - staging_.data(), pinned.ld});
}

void RemoteDevice::multiply(gpu::Queue queue, const Call& call, const gpu::Repeat& repeat, bool is_exact) {
  commands::Multiply command{queue, is_exact, call, repeat, {}};
  if (call.routine == Routine::rotm)
    std::memcpy(command.rotation.data(), call.b.data, command.rotation.size() * size_of(call.precision));
  queued_seconds_ += call.flops() * static_cast<double>(repeat.count) / profile_.rates.flops(call.precision);
  post(command);
}

void RemoteDevice::launch(gpu::Queue queue, const SolverCall& step, const Matrix& scratch) {
  queued_seconds_ += flops_of(step.facts().multiply_adds, step.precision) / profile_.rates.flops(step.precision);
  post(commands::RunStep{queue, as_command(step), scratch});
  wake_service();
}

void RemoteDevice::launch(gpu::Queue queue, const gpu::OwnKernel& kernel) {
  commands::RunKernel command{
      queue, kernel.is_complex, static_cast<std::uint8_t>(kernel.arguments.index()), kernel.threads(), {}};
  std::visit([&](const auto& body) { std::memcpy(command.arguments.data(), &body, sizeof body); }, kernel.arguments);
  post(command);
}

void RemoteDevice::record(gpu::Event event) {
  event_counts_[ordinal(event.queue)][event.number] = ++events_recorded_[ordinal(event.queue)];
  post(commands::Record{{event.queue, event.number}, event.is_only_polled});
  wake_service();
}

bool RemoteDevice::reached(gpu::Event event) {
  if (has_passed(events_reached(event.queue), event_counts_[ordinal(event.queue)][event.number])) return true;
  check_on_service();
  return false;
}

std::uint32_t RemoteDevice::events_reached(gpu::Queue queue) const {
  return std::atomic_ref(control_.reached[ordinal(queue)].events).load(std::memory_order_acquire);
}

void RemoteDevice::give_up(const char* cause) { throw DeviceError(failure_.emplace(cause)); }

void RemoteDevice::require_open() {
  if (failure_) throw DeviceError(*failure_);
  if (control_.has_ended != 0) give_up(control_.why_ended.data());
}

void RemoteDevice::wake_service() {
  if (control_.is_asleep != 0 && control_.is_asleep.exchange(0) != 0) wake_on_shared(control_.is_asleep);
}

Slot& RemoteDevice::free_slot() {
  if (posted_ - known_executed_ == Control::kSlots) await_execution_of(known_executed_ + 1);
  return control_.slots[posted_ % Control::kSlots];
}

void RemoteDevice::await_execution_of(std::uint32_t commands) {
  const auto is_executed = [&] { return has_passed(known_executed_ = control_.executed, commands); };
  if (!is_executed()) wake_service();
  for (Backoff backoff; !os::poll_briefly(is_executed); check_on_service()) {
    if (!has_spare_core_) backoff.pause();
  }
}

// It counts ticks and not seconds, so that a job that is suspended as a whole does not blame the service.
void RemoteDevice::check_on_service() {
  // A service that lives but gets nowhere has this long, and the time of slow solvers on a GPU that many share.
  constexpr double kLongestStall = 60, kMostSlowdown = 1000;
  require_open();
  if (tick_.seconds() < peer_.tick_seconds) return;
  tick_ = {};
  std::uint32_t progress = control_.executed;
  for (const gpu::Queue queue : gpu::kQueues) progress += events_reached(queue);
  const std::uint32_t heartbeat = control_.heartbeat;
  stalled_ticks_ = std::exchange(last_progress_, progress) == progress ? stalled_ticks_ + 1 : 0;
  silent_ticks_ = std::exchange(last_heartbeat_, heartbeat) == heartbeat && stalled_ticks_ > 0 ? silent_ticks_ + 1 : 0;
  if (silent_ticks_ > 0 && !peer_.is_listening()) give_up("the service has ended");
  if (silent_ticks_ * kTickSeconds < kLongestSilence &&
      stalled_ticks_ * kTickSeconds < kLongestStall + kMostSlowdown * queued_seconds_)
    return;
  peer_.end();
  give_up("the service hung, and was ended");
}

}  // namespace gpublas::service
