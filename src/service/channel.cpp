#include "service/channel.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "gpu/engine/device_state.h"

namespace gpublas::service {
namespace {

// Sealed, or a client could shrink it and make the service fault.
Descriptor sealed_file(Index bytes) {
  Descriptor file(checked(memfd_create("gpublas-channel", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create"));
  checked(ftruncate(file.get(), round_up(bytes, os::kHugePage)), "a channel's memory file");
  checked(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL), "sealing a channel");
  return file;
}

gpu::Profile profile_of(gpu::Device& device) {
  const gpu::Entered entered(device);
  return device.profile();
}

}  // namespace

Channel::Channel(std::unique_ptr<gpu::LocalDevice> device, double link)
    : device_(std::move(device)),
      profile_(profile_of(*device_)),
      file_(sealed_file(Index{sizeof(Control)} + staging_bytes_for(profile_.grain))),
      mapping_(file_),
      control_(*reinterpret_cast<Control*>(mapping_.bytes().data())) {
  // Outside the driver, which holds up other channels while it pins.
  mapping_.prefer_huge_pages();
  mapping_.populate();
  const gpu::Entered entered(*device_);
  device_->pin(mapping_.bytes().data(), pinned_bytes());
  if (profile_.rates.link != 0) return;
  std::byte* staging = &mapping_.bytes()[sizeof(Control)];
  profile_.rates.link = link != 0 ? link : gpu::measure_link(*device_, staging, profile_.grain.staging_bytes / 2);
}

Channel::~Channel() {
  try {
    const gpu::Entered entered(*device_);
    release_memory();
    device_->unpin(mapping_.bytes().data());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then the service is about to end
  }
}

void Channel::share(std::shared_ptr<SharedBlocks> others) {
  shared_ = std::move(others);
  while (!shared_ || !shared_->join()) shared_ = std::make_shared<SharedBlocks>();
  is_sharing_ = true;
  allocations_.share(*shared_);
  profile_.space = shared_->address_space();
}

void Channel::release_memory() {
  return_borrowed();
  while (!allocations_.blocks().empty()) execute(commands::Release{allocations_.blocks().begin()->first});
  if (!std::exchange(is_sharing_, false)) return;
  for (std::byte* memory : shared_->leave()) device_->release_shared(memory);
}

void Channel::return_borrowed() {
  device_->drain();
  allocations_.return_borrowed();
}

double Channel::seconds_idle() const {
  const Stopwatch::Moment since = idle_since_;
  return since == Stopwatch::Moment::max() ? 0 : Stopwatch(since).seconds();
}

Descriptor Channel::hand_over() const {
  Descriptor again(checked(open(file_.path().c_str(), O_RDWR | O_CLOEXEC), "opening a channel's memory file"));
  checked(flock(again.get(), LOCK_EX), "flock");
  return again;
}

void Channel::await_client_end() {
  uninterrupted([&] { return flock(file_.get(), LOCK_EX); });
  client_has_ended_ = true;
  control_.is_asleep = 0;
  wake_on_shared(control_.is_asleep);
}

bool Channel::serve(const Shares& shares) noexcept {
  try {
    shares_ = &shares;
    const gpu::Entered entered(*device_);
    execute_all();
  } catch (const std::exception& error) {
    end(error.what());
  }
  core_ = {};
  // The client may live on, so its memory goes now.
  try {
    const gpu::Entered entered(*device_);
    release_memory();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void Channel::end(const char* cause) {
  std::call_once(has_ended_, [&] {
    control_.why_ended = text_of(cause);
    control_.has_ended = 1;
  });
}

// After a failure nothing more is executed, so the client never sees an event that follows it.
void Channel::execute_all() {
  for (await_command(); !client_has_ended_; await_command()) {
    if (control_.posted - executed_ > Control::kSlots) throw Malformed("more commands than slots");
    if (allocations_.is_asked_to_return()) return_borrowed();
    const Command command = read_command(control_.slots[executed_ % Control::kSlots]);
    control_.answer = std::visit([this](const auto& each) { return execute(each); }, command);
    control_.executed.store(++executed_, std::memory_order_release);
  }
}

void Channel::await_command() {
  // Another channel may be waiting for a shared block.
  constexpr double kLongSleep = 3600, kSleepWhileBorrowing = 2e-3;
  const auto has_come = [this] { return control_.posted != executed_ || client_has_ended_; };
  const auto may_poll = [this] { return control_.has_spare_core != 0; };
  while (!has_come()) {
    for (Stopwatch quiet; core_ && (has_unreported() || (may_poll() && quiet.seconds() < os::kSpinSeconds));) {
      if (has_unreported()) quiet = {};
      if (os::poll_briefly([&] { return report_events(), has_come(); })) return;
    }
    core_ = {};
    // A fault on the GPU shows only to those who ask.
    const bool is_idle = device_->is_idle();
    if (is_idle) idle_since_ = Stopwatch().start();
    if (is_idle) allocations_.return_borrowed();
    const double longest = allocations_.has_borrowed() ? kSleepWhileBorrowing : kTickSeconds;
    control_.is_asleep = 1;
    if (!has_come()) sleep_on_shared(control_.is_asleep, 1, is_idle ? kLongSleep : longest);
    if (control_.is_asleep.exchange(0) == 0 && may_poll()) core_ = shares_->take_core();
    idle_since_ = Stopwatch::Moment::max();
  }
}

bool Channel::has_unreported() const {
  return std::ranges::any_of(unreported_, [](const auto& of_queue) { return !of_queue.empty(); });
}

void Channel::report_events() {
  for (const gpu::Queue queue : gpu::kQueues) {
    std::vector<Unreported>& own = unreported_[ordinal(queue)];
    while (!own.empty() && device_->reached({queue, own.front().event})) {
      std::atomic_ref(control_.reached[ordinal(queue)].events).store(own.front().count, std::memory_order_release);
      own.erase(own.begin());
    }
  }
}

Index Channel::execute(const commands::FreeMemory& /*command*/) {
  return std::clamp<Index>(shares_->spare_memory(), 0, device_->free_memory());
}

Index Channel::execute(const commands::Allocate& command) {
  if (command.bytes <= 0) throw Malformed("an allocation of no bytes");
  if (command.bytes > shares_->spare_memory()) return 0;
  const bool is_shared = command.is_shared != 0;
  std::byte* memory = is_shared ? device_->allocate_shared(command.bytes) : device_->allocate(command.bytes);
  if (memory == nullptr) return 0;
  if (is_shared) {
    shared_->add(memory, command.bytes);
  } else {
    allocations_.add(memory, command.bytes);
    device_bytes_ += command.bytes;
  }
  return reinterpret_cast<Index>(memory);
}

// Queued work was checked against this block.
Index Channel::execute(const commands::Release& command) {
  return_borrowed();
  if (command.is_shared != 0) {
    if (!shared_->remove(command.memory)) throw Malformed("memory is released that was not allocated");
    device_->release_shared(command.memory);
    return 0;
  }
  device_bytes_ -= allocations_.remove(command.memory);
  device_->release(command.memory);
  return 0;
}

Index Channel::execute(const commands::LoadOwnKernels& /*command*/) {
  has_own_kernels_ = device_->load_own_kernels();
  return has_own_kernels_ ? 1 : 0;
}

Index Channel::execute(const commands::Drain& /*command*/) {
  device_->drain();
  return 0;
}

Index Channel::execute(const commands::Transfer& command) {
  const Matrix pinned = valid(command, allocations_, mapping_.bytes().subspan(sizeof(Control)));
  command.is_upload != 0 ? device_->upload(command.queue, pinned, command.on_device)
                         : device_->download(command.queue, command.on_device, pinned);
  return 0;
}

Index Channel::execute(const commands::Multiply& command) {
  const Call call = valid(command, allocations_);
  command.is_exact != 0 ? device_->launch_exactly(command.queue, call, command.repeat)
                        : device_->launch(command.queue, call, command.repeat);
  control_.emulated_kernels.store(device_->emulated_kernels(), std::memory_order_relaxed);
  return 0;
}

Index Channel::execute(const commands::ScratchFor& command) {
  return device_->scratch_for(valid(command.step, allocations_)).value_or(-1);
}

Index Channel::execute(const commands::RunStep& command) {
  const SolverCall step = valid(command.step, allocations_);
  require_scratch(command.scratch, device_->scratch_for(step), allocations_);
  device_->launch(valid(command.queue), step, Matrix::of_bytes(command.scratch.data, command.scratch.rows));
  return 0;
}

Index Channel::execute(const commands::RunKernel& command) {
  if (!has_own_kernels_) throw Malformed("a kernel that has not been loaded");
  device_->launch(valid(command.queue), valid(command, allocations_));
  return 0;
}

Index Channel::execute(const commands::Record& command) {
  const gpu::Event event = valid(command.event);
  if (core_ || command.is_only_polled == 0) device_->record(event);
  const std::uint32_t count = ++events_[ordinal(event.queue)];
  if (core_) {
    // Only an event's latest recording can be asked about.
    std::vector<Unreported>& own = unreported_[ordinal(event.queue)];
    std::erase_if(own, [&](const Unreported& each) { return each.event == event.number; });
    own.push_back({event.number, count});
  } else {
    device_->signal(event.queue, &control_.reached[ordinal(event.queue)].events, count);
  }
  return 0;
}

Index Channel::execute(const commands::Wait& command) {
  device_->wait(valid(command.queue), valid(command.event));
  return 0;
}

}  // namespace gpublas::service
