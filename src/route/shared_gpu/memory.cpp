#include "route/shared_gpu/memory.h"

#include <chrono>

#include "cpu/parallel.h"
#include "host/hush.h"
#include "route/shared_gpu/reuse.h"
#include "route/shared_gpu/right_of_way.h"

namespace gpublas::route::shared_gpu {
namespace {

// Working memory goes back after one to two such periods without use.
constexpr std::chrono::seconds kIdlePeriod{2};

constinit std::array<bool, kLanes> watching{};  // each guarded by its lane's lease

// A thread of its own, which ends once there is no memory to watch.
void watch(int lane) {
  std::chrono::seconds period = kIdlePeriod;
  for (bool goes_on = true; goes_on;) {
    std::this_thread::sleep_for(period);
    const Lease gpus(Lease::ToGiveBack{lane});
    if (!gpus) return;
    const bool is_put_off = gpus->has_unused_memory() && freeing_would_wait(gpus);
    period = is_put_off ? std::min(2 * period, 32 * kIdlePeriod) : kIdlePeriod;
    if (!is_put_off) gpus->release_unused_memory();
    stop_watching_the_rest(gpus);
    watching[lane] = goes_on = gpus->holds_working_memory();
  }
}

Claim claim_to_move(const Matrix& bytes) { return {.seconds = static_cast<double>(bytes.rows) / gpu::Rates().link}; }

}  // namespace

bool promise(const Matrix& bytes, bool is_checked) {
  if (current_mode() == Mode::cpu) return false;
  const Lease gpus(claim_to_move(bytes));
  if (!gpus || gpu::locate(bytes.data).memory > gpu::Memory::pinned) return false;
  gpus->use_threads(cpu::most_threads());
  const host::Hush hush(static_cast<double>(bytes.rows) > gpu::kBytesThatWake ? cpu::most_threads() : 1);
  return hold_copy(gpus, bytes, is_checked);
}

void pin(const Matrix& bytes) {
  if (current_mode() == Mode::cpu) return;
  if (const Lease gpus(claim_to_move(bytes)); gpus) gpus->pin(bytes.data, bytes.rows);
}

void release(const void* promised) {
  if (const Lease gpus(Lease::ToGiveBack{}); gpus) drop_copy(gpus, promised);
}

void unpin(void* pinned) {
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
  if (watching[lane] || !gpus->holds_working_memory()) return;
  for (const os::Thread& thread : os::start_threads(1, [lane](int) { watch(lane); })) {
    thread.detach();
    watching[lane] = true;
  }
}

}  // namespace gpublas::route::shared_gpu
