#include "route/shared_gpu/right_of_way.h"

#include "core/stopwatch.h"

namespace gpublas::route::shared_gpu {
namespace {

// Such a call has to wait, or must not move.
bool may_give_way(bool shares_gpu_memory) { return !shares_gpu_memory && !settings().reproducible; }

// A question that finds the GPU busy holds up the program's next launch, as loading a kernel would. So a program that
// keeps it busy is asked at most once a second.
bool is_busy(std::span<const int> gpus) {
  constexpr int kAskedFreely = 3;
  constexpr double kPause = 1;
  static constinit std::atomic<int> times_busy{0};
  static constinit std::atomic<Stopwatch::Moment> last_asked{};
  if (gpu::is_awaiting_program()) return true;
  // The question cannot tell the program's kernels from those of our other lanes.
  if (times_busy == 0 && lanes_in_use() > 1) return false;
  if (times_busy >= kAskedFreely && Stopwatch(last_asked).seconds() < kPause) return true;
  last_asked = Stopwatch().start();
  const bool busy = gpu::program_is_busy(gpus);
  times_busy = busy ? times_busy + 1 : 0;
  return busy;
}

// Of the calls that have run since working memory was last given back. One like them loads and frees nothing.
struct Shapes {
  std::array<std::uint64_t, 1024> keys;
  bool has_any;
};
constinit std::array<Shapes, kLanes> shapes_of_lanes{};  // each guarded by its lane's lease

}  // namespace

bool start_would_wait(bool shares_gpu_memory) {
  if (started() || is_starting() || !may_ask_driver() || !may_give_way(shares_gpu_memory)) return false;
  const os::CallerShielded shielded;
  return is_busy({});
}

bool call_would_wait(const Lease& gpus, bool shares_gpu_memory, std::uint64_t shape) {
  if (!may_give_way(shares_gpu_memory)) return false;
  Shapes& shapes = shapes_of_lanes[gpus.lane()];
  if (!gpus->holds_working_memory() && shapes.has_any) shapes = {};
  std::uint64_t& known = shapes.keys[(shape >> 32) % shapes.keys.size()];
  if (known == shape ? gpu::is_awaiting_program() : is_busy(gpus->numbers())) return true;
  known = shape;
  shapes.has_any = true;
  return false;
}

bool freeing_would_wait(const Lease& gpus) { return is_busy(gpus->numbers()); }

}  // namespace gpublas::route::shared_gpu
