#include "route/shared_gpu/right_of_way.h"

#include "core/stopwatch.h"

namespace gpublas::route::shared_gpu {
namespace {

constinit std::atomic<bool> program_uses_cuda{false};

// Such a call has to wait, or must not move.
bool may_give_way(const gpu::Task& task) { return !task.shares_gpu_memory() && !settings().reproducible; }

// Asking takes some 50 microseconds. A call like a recent one loads and frees nothing, so in a loop of such calls it is
// enough to ask now and then.
class RecentCalls {
 public:
  bool has_one_like(const gpu::Task& task) {
    constexpr double kRecentSeconds = 0.05;
    if (!since_ || since_->seconds() > kRecentSeconds) forget();
    const Call& call = task.call;
    std::uint64_t key = ordinal(call.routine) << 16 | ordinal(call.precision) << 12 | ordinal(call.op_a) << 8 |
                        ordinal(call.op_b) << 4 | ordinal(call.side) << 1 | ordinal(call.uplo);
    for (const Index size : {call.a.rows, call.a.cols, call.c.rows, call.c.cols, task.count})
      key = (key + size) * 0x9E3779B97F4A7C15ULL;
    return std::exchange(keys_[(key >> 32) % keys_.size()], key) == key;
  }

  void forget() {
    keys_ = {};
    since_.emplace();
  }

 private:
  std::array<std::uint64_t, 16> keys_{};
  std::optional<Stopwatch> since_;
};
constinit RecentCalls recent_calls;  // guarded by the lease

}  // namespace

bool start_would_wait(const gpu::Task& task) {
  if (started() || is_starting() || !may_ask_driver() || !may_give_way(task)) return false;
  const os::CallerShielded shielded;
  const gpu::ProgramWork work = gpu::program_work({});
  if (work != gpu::ProgramWork::no_context && !started() && !is_starting()) program_uses_cuda = true;
  return work == gpu::ProgramWork::under_way;
}

bool call_would_wait(const Lease& gpus, const gpu::Task& task) {
  if (!may_give_way(task) || (recent_calls.has_one_like(task) && !program_uses_cuda)) return false;
  return freeing_would_wait(gpus);
}

bool freeing_would_wait(const Lease& gpus) {
  if (gpu::program_work(gpus->numbers()) != gpu::ProgramWork::under_way) return false;
  return program_uses_cuda = true;
}

}  // namespace gpublas::route::shared_gpu
