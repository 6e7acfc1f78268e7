#include "route/shared_gpu/memory.h"

#include <chrono>

#include "cpu/parallel.h"
#include "host/hush.h"
#include "os/process.h"
#include "route/shared_gpu/reuse.h"

namespace gpublas::route::shared_gpu {
namespace {

// Working memory goes back after one to two such periods without use.
constexpr std::chrono::seconds kIdlePeriod{2};
// Shorter than a program takes from starting CUDA to its first allocation.
constexpr std::chrono::milliseconds kLookPeriod{50};

// The process whose thread watches each lane, since a forked child has none. Each is guarded by its lane's lease.
constinit std::array<long, kLanes> watchers{};

// It ends early if the program starts CUDA.
void sleep_for_a_period(bool used_cuda) {
  for (auto left = kIdlePeriod / kLookPeriod; left > 0 && program_uses_cuda() == used_cuda; --left)
    std::this_thread::sleep_for(kLookPeriod);
}

// A thread of its own, which ends once there is no memory to watch.
void watch(int lane, bool used_cuda) {
  for (bool goes_on = true; goes_on;) {
    sleep_for_a_period(used_cuda);
    const Lease gpus(Lease::ToGiveBack{lane});
    if (!gpus) return;
    used_cuda = was_seen_to_use_cuda();
    if (used_cuda) gpus->release_large_memory();
    gpus->release_unused_memory();
    stop_watching_the_rest(gpus);
    goes_on = gpus->holds_working_memory();
    if (!goes_on) watchers[lane] = 0;
  }
}

Claim claim_to_move(const Matrix& bytes) { return {.seconds = static_cast<double>(bytes.rows) / gpu::Rates().link}; }

}  // namespace

bool promise(const Matrix& bytes, bool is_checked) {
  if (current_mode() == Mode::cpu) return false;
  if (may_ask_driver() && gpu::locate(bytes.data).memory > gpu::Memory::pinned) return false;
  const Lease gpus(claim_to_move(bytes));
  if (!gpus) return false;
  gpus->use_threads(cpu::most_threads());
  const host::Hush hush(static_cast<double>(bytes.rows) > gpu::kBytesThatWake ? cpu::most_threads() : 1);
  return hold_copy(gpus, bytes, is_checked);
}

void pin(const Matrix& bytes) {
  if (current_mode() == Mode::cpu) return;
  if (!is_gpu_present()) return;
  leave_service();
  if (uses_service()) return;
  if (const Lease gpus(claim_to_move(bytes)); gpus) gpus->pin(bytes.data, bytes.rows);
}

void release(const void* promised) {
  if (const Lease gpus(Lease::ToGiveBack{}); gpus) drop_copy(gpus, promised);
}

void unpin(void* pinned) {
  if (uses_service()) return;
  if (const Lease gpus(Lease::ToGiveBack{}); gpus) gpus->unpin(static_cast<std::byte*>(pinned));
}

void release_working_memory() {
  end_trials();
  for (int lane = 0; lane < kLanes; ++lane) {
    const Lease gpus(Lease::ToGiveBack{lane});
    if (!gpus) continue;
    gpus->release_working_memory();
    stop_watching_the_rest(gpus);
  }
}

void watch_working_memory(const Lease& gpus) {
  const int lane = gpus.lane();
  const bool used_cuda = was_seen_to_use_cuda();
  // Its next allocation may need all of the GPU.
  if (used_cuda) gpus->release_large_memory();
  if (!gpus->holds_working_memory() || watchers[lane] == os::process_id()) return;
  for (const os::Thread& thread : os::start_threads(1, [=](int) { watch(lane, used_cuda); })) {
    thread.detach();
    watchers[lane] = os::process_id();
  }
}

}  // namespace gpublas::route::shared_gpu
