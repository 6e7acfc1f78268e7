#include "route/shared_gpu/memory.h"

#include <chrono>

#include "cpu/parallel.h"
#include "host/idle_threads.h"
#include "os/process.h"
#include "route/shared_gpu/reuse.h"

namespace gpublas::route::shared_gpu {
namespace {

// Working memory goes back after one to two such periods without use.
constexpr std::chrono::seconds kIdlePeriod{2};
// Shorter than a program takes from starting CUDA to its first allocation.
constexpr std::chrono::milliseconds kLookPeriod{50};

// The process whose thread watches the memory, since a forked child has none.
constinit std::atomic<long> watcher{0};
constinit std::atomic<bool> has_new_memory{false};

// It ends early if the program starts CUDA.
void sleep_for_a_period(bool used_cuda) {
  for (auto left = kIdlePeriod / kLookPeriod; left > 0 && program_uses_cuda() == used_cuda; --left)
    std::this_thread::sleep_for(kLookPeriod);
}

// Says whether any is left.
bool release_unused_memory(bool used_cuda) {
  bool is_left = false;
  for (int channel = 0; channel < channels_opened(); ++channel) {
    const Lease gpus(Lease::ToGiveBack{channel});
    if (!gpus) continue;
    if (used_cuda) gpus->release_large_memory();
    gpus->release_unused_memory();
    release_dropped_copies(gpus);
    is_left = is_left || gpus->holds_working_memory();
  }
  return is_left || copies_hold_working_memory();
}

// A thread of its own, which ends once there is no memory to watch.
void watch(bool used_cuda) {
  const long own = os::process_id();
  for (;;) {
    sleep_for_a_period(used_cuda);
    used_cuda = was_seen_to_use_cuda();
    has_new_memory = false;
    if (used_cuda && current_reuse() != Reuse::on) drop_reused_copies();
    if (release_unused_memory(used_cuda)) continue;
    watcher = 0;
    if (!has_new_memory || watcher.exchange(own) == own) return;
  }
}

}  // namespace

bool promise(const Matrix& bytes, bool is_checked) {
  if (current_mode() == Mode::cpu) return false;
  if (may_ask_driver() && gpu::locate(bytes.data).memory > gpu::Memory::pinned) return false;
  const Lease gpus(kFirstChannel);
  if (!gpus) return false;
  gpus->use_threads(cpu::most_threads());
  const host::IdleThreadsAsleep asleep(static_cast<double>(bytes.rows) > gpu::kBytesThatWake ? cpu::most_threads() : 1);
  return add_copy(gpus, bytes, is_checked) || (release_memory_of_idle_channels() && add_copy(gpus, bytes, is_checked));
}

void pin(const Matrix& bytes) {
  if (current_mode() == Mode::cpu) return;
  if (!is_gpu_present()) return;
  leave_service();
  if (uses_service()) return;
  if (const Lease gpus(kFirstChannel); gpus) gpus->pin(bytes.data, bytes.rows);
}

void release(const void* promised) {
  if (const Lease gpus(Lease::ToGiveBack{}); gpus) remove_copy(gpus, promised);
}

void unpin(void* pinned) {
  if (uses_service()) return;
  if (const Lease gpus(Lease::ToGiveBack{}); gpus) gpus->unpin(static_cast<std::byte*>(pinned));
}

void release_working_memory() {
  drop_reused_copies();
  for (int channel = 0; channel < channels_opened(); ++channel) {
    const Lease gpus(Lease::ToGiveBack{channel});
    if (!gpus) continue;
    gpus->release_working_memory();
    release_dropped_copies(gpus);
  }
}

void watch_working_memory(const Lease& gpus) {
  const bool used_cuda = was_seen_to_use_cuda();
  // Its next allocation may need all of the GPU.
  if (used_cuda) gpus->release_large_memory();
  if (!gpus->holds_working_memory() && !copies_hold_working_memory()) return;
  has_new_memory = true;
  if (const long own = os::process_id(); watcher == own || watcher.exchange(own) == own) return;
  const std::vector<os::Thread> started = os::start_threads(1, [=](int) { watch(used_cuda); });
  started.empty() ? void(watcher = 0) : started.front().detach();
}

}  // namespace gpublas::route::shared_gpu
