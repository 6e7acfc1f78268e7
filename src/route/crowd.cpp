#include "route/crowd.h"

#include <algorithm>
#include <atomic>

#include "core/settings.h"
#include "core/stopwatch.h"
#include "os/process.h"

namespace gpublas::route::crowd {
namespace {

constinit std::atomic<int> members{0};
constinit std::atomic<int> members_at_gpu{0};
constinit std::atomic<std::int64_t> nanoseconds_at_gpu{0};
constinit std::atomic<int> peak{1};
constinit std::atomic<Stopwatch::Moment> peaked_at{Stopwatch::long_ago()};
thread_local bool is_member = false;

[[gnu::constructor]] void leave_others_to_parent() {
  os::on_fork(nullptr, nullptr, [] {
    members = is_member ? 1 : 0;
    members_at_gpu = 0;
    nanoseconds_at_gpu = 0;
    peak = 1;
  });
}

}  // namespace

Member::Member(bool counts) : counts_(counts && !is_member) {
  constexpr double kMemorySeconds = 0.05;
  if (!counts_) return;
  is_member = true;
  const int count = ++members;
  if (count == 1 && peak == 1) return;
  if (count < peak && Stopwatch(peaked_at).seconds() < kMemorySeconds) return;
  peak = count;
  peaked_at = Stopwatch().start();
}

Member::~Member() {
  if (!counts_) return;
  is_member = false;
  --members;
}

AtGpu::AtGpu() : counts_(is_member) {
  if (counts_) ++members_at_gpu;
}

AtGpu::~AtGpu() {
  if (counts_) --members_at_gpu;
}

GpuWork::GpuWork(double seconds) : nanoseconds_(static_cast<std::int64_t>(1e9 * seconds)) {
  if (nanoseconds_ != 0) nanoseconds_at_gpu += nanoseconds_;
}

GpuWork::~GpuWork() {
  if (nanoseconds_ != 0) nanoseconds_at_gpu -= nanoseconds_;
}

int size() { return peak; }

Load load() {
  const int at_gpu = members_at_gpu;
  return {peak, std::max(members - at_gpu, 1), at_gpu, 1e-9 * static_cast<double>(nanoseconds_at_gpu)};
}

// Each caller of a crowd brings a core. Workers join them only if there is at least one for each.
int copying_threads(int allowed) {
  const int callers = peak;
  if (callers == 1) return allowed;
  const int workers = std::min(allowed - 1, own_cpus() - callers);
  return workers >= callers ? 1 + workers : 1;
}

}  // namespace gpublas::route::crowd
