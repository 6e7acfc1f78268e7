#include "route/shared_gpu/right_of_way.h"

#include "core/stopwatch.h"

namespace gpublas::route::shared_gpu {
namespace {

// Such a call has to wait, or must not move.
bool may_give_way(const gpu::Task& task) { return !task.shares_gpu_memory() && !settings().reproducible; }

// A question that finds the GPU busy holds up the program's next launch, as loading a kernel would. So a program that
// keeps it busy is asked at most once a second.
bool is_busy(std::span<const int> gpus) {
  constexpr int kAskedFreely = 3;
  constexpr double kPause = 1;
  static constinit std::atomic<int> times_busy{0};
  static constinit std::atomic<Stopwatch::Moment> last_asked{};
  if (gpu::is_awaiting_program()) return true;
  if (times_busy >= kAskedFreely && Stopwatch(last_asked).seconds() < kPause) return true;
  last_asked = Stopwatch().start();
  const bool busy = gpu::program_is_busy(gpus);
  times_busy = busy ? times_busy + 1 : 0;
  return busy;
}

// Of the calls that have run since working memory was last given back. One like them loads and frees nothing.
constinit std::array<std::uint64_t, 1024> shapes{};  // guarded by the lease
constinit bool has_shapes = false;

std::uint64_t shape_of(const gpu::Task& task) {
  const Call& call = task.call;
  std::uint64_t key = ordinal(call.routine) << 16 | ordinal(call.precision) << 12 | ordinal(call.op_a) << 8 |
                      ordinal(call.op_b) << 4 | ordinal(call.side) << 1 | ordinal(call.uplo);
  for (const Index size : {call.a.rows, call.a.cols, call.c.rows, call.c.cols, task.count})
    key = (key + size) * 0x9E3779B97F4A7C15ULL;
  return key;
}

}  // namespace

bool start_would_wait(const gpu::Task& task) {
  if (started() || is_starting() || !may_ask_driver() || !may_give_way(task)) return false;
  const os::CallerShielded shielded;
  return is_busy({});
}

bool call_would_wait(const Lease& gpus, const gpu::Task& task) {
  if (!may_give_way(task)) return false;
  if (!gpus->holds_working_memory() && std::exchange(has_shapes, false)) shapes = {};
  const std::uint64_t shape = shape_of(task);
  std::uint64_t& known = shapes[(shape >> 32) % shapes.size()];
  if (known == shape ? gpu::is_awaiting_program() : is_busy(gpus->numbers())) return true;
  known = shape;
  has_shapes = true;
  return false;
}

bool freeing_would_wait(const Lease& gpus) { return is_busy(gpus->numbers()); }

}  // namespace gpublas::route::shared_gpu
