#include "route/crowd.h"

#include <algorithm>
#include <atomic>

#include "core/stopwatch.h"
#include "os/process.h"

namespace gpublas::route::crowd {
namespace {

constinit std::atomic<int> members{0};
constinit std::atomic<int> members_at_gpu{0};
constinit std::atomic<int> peak{1};
constinit std::atomic<Stopwatch::Moment> peaked_at{Stopwatch::long_ago()};
thread_local bool is_member = false;

[[gnu::constructor]] void leave_others_to_parent() {
  os::on_fork(nullptr, nullptr, [] {
    members = is_member ? 1 : 0;
    members_at_gpu = 0;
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

int size() { return peak; }
int on_cpu() { return std::max(members - members_at_gpu, 0); }

}  // namespace gpublas::route::crowd
