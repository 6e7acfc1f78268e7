// A client's end of a channel.
#pragma once

#include <functional>

#include "core/stopwatch.h"
#include "service/posix.h"
#include "service/protocol.h"

namespace gpublas::service {

// What a client can do about the service apart from its channel.
struct Peer {
  pid_t process = 0;
  std::function<bool()> is_listening;
  std::function<void()> end;              // for one that hangs
  std::atomic<int>* cpus_each = nullptr;  // gets the process's share at each call
  double tick_seconds = kTickSeconds;     // tests make the time pass faster
};

// It holds no descriptor, which the program might close. The service sees the mapping go, at an exit or exec too.
// Any failure is final: the channel has ended, and a new one must be opened.
class RemoteDevice final : public gpu::Device {
 public:
  RemoteDevice(Mapping channel, const gpu::Profile& profile, Peer peer);

  void enter() override;
  void leave() noexcept override;
  void spare_a_core(bool is_spare) noexcept override;
  gpu::Profile profile() override { return profile_; }

  Index free_memory() override { return ask(commands::FreeMemory{}); }
  std::byte* allocate(Index bytes) override { return ask_for_memory({bytes}); }
  void release(std::byte* memory) override { ask(commands::Release{memory}); }
  std::byte* allocate_shared(Index bytes) override { return ask_for_memory({bytes, 1}); }
  void release_shared(std::byte* memory) override { ask(commands::Release{memory, 1}); }
  std::byte* allocate_pinned(Index bytes) override;

  // The program's own memory and work are out of the service's reach.
  void pin(std::byte* /*memory*/, Index /*bytes*/) override { refuse(); }
  void unpin(std::byte* /*memory*/) override { refuse(); }
  void await_program() override { refuse(); }
  void prefetch(const Matrix& /*managed*/) override { refuse(); }

  bool load_own_kernels() override;
  std::optional<Index> scratch_for(const SolverCall& step) override;

  void upload(gpu::Queue queue, const Matrix& pinned, const Matrix& device) override {
    transfer(queue, true, device, pinned);
  }
  void download(gpu::Queue queue, const Matrix& device, const Matrix& pinned) override {
    transfer(queue, false, device, pinned);
  }
  void launch(gpu::Queue queue, const Call& call, const gpu::Repeat& repeat) override {
    multiply(queue, call, repeat, false);
  }
  void launch_exactly(gpu::Queue queue, const Call& call, const gpu::Repeat& repeat) override {
    multiply(queue, call, repeat, true);
  }
  void launch(gpu::Queue queue, const SolverCall& step, const Matrix& scratch) override;
  void launch(gpu::Queue queue, const gpu::OwnKernel& kernel) override;
  void record(gpu::Event event) override;
  void wait(gpu::Queue queue, gpu::Event event) override { post(commands::Wait{queue, {event.queue, event.number}}); }

  bool reached(gpu::Event event) override;
  void drain() override { ask(commands::Drain{}); }

 private:
  [[noreturn]] static void refuse() { throw DeviceError("the service cannot use the program's own memory"); }
  [[noreturn]] void give_up(const char* cause);
  void require_open();
  void wake_service();

  // A service that has to share our core is woken for several commands at once: at an event, or when we wait.
  template <class Each>
  void post(const Each& command) {
    free_slot().put(command);
    control_.posted = ++posted_;
    if (has_spare_core_) wake_service();
  }
  Index ask(const auto& command) {
    post(command);
    await_execution_of(posted_);
    return control_.answer;
  }
  std::byte* ask_for_memory(const commands::Allocate& command);
  Slot& free_slot();
  void await_execution_of(std::uint32_t commands);
  // Follows every poll that has found nothing, so that no wait is for ever.
  void check_on_service();
  [[nodiscard]] std::uint32_t events_reached(gpu::Queue queue) const;

  void transfer(gpu::Queue queue, bool is_upload, const Matrix& on_device, const Matrix& pinned);
  void multiply(gpu::Queue queue, const Call& call, const gpu::Repeat& repeat, bool is_exact);

  Mapping channel_;
  Control& control_;
  std::span<std::byte> staging_, spare_staging_;
  gpu::Profile profile_;
  Peer peer_;
  std::optional<DeviceError> failure_;
  std::uint32_t posted_ = 0, known_executed_ = 0;
  gpu::PerQueue<std::uint32_t> events_recorded_{};
  // How many events its queue had had when each was last recorded.
  gpu::PerQueue<std::array<std::uint32_t, gpu::kEventsPerQueue>> event_counts_{};
  bool has_own_kernels_ = false, has_spare_core_ = false;
  Index counted_kernels_ = 0;

  double queued_seconds_ = 0;  // at the GPU's full speed, since enter()
  Stopwatch tick_, since_seen_alive_{Stopwatch::long_ago()};
  std::uint32_t last_heartbeat_ = 0, last_progress_ = 0;
  int silent_ticks_ = 0, stalled_ticks_ = 0;
};

}  // namespace gpublas::service
