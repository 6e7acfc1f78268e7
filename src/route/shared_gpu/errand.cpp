#include "route/shared_gpu/errand.h"

#include <atomic>
#include <cfenv>
#include <chrono>

#include "core/stopwatch.h"
#include "os/threads.h"

namespace gpublas::route::shared_gpu::errand {
namespace {

constinit std::atomic<Work> present{nullptr};
constinit std::atomic<int> objections{0};
thread_local bool runs_errand = false;

void run_errand(int /*number*/) {
  runs_errand = true;
  std::fesetenv(FE_DFL_ENV);
  present.load()();
  present = nullptr;
}

bool await(double patience, auto is_over) {
  if (present == nullptr || runs_errand) return true;
  const os::CallerShielded shielded;
  for (const Stopwatch watch; !is_over() && watch.seconds() < patience;)
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  return is_over();
}

}  // namespace

bool begin(Work work) {
  if (Work none = nullptr; !present.compare_exchange_strong(none, work)) return false;
  if (objections == 0) {
    const os::CallerShielded shielded;
    if (std::vector<os::Thread> threads = os::start_threads(1, run_errand); !threads.empty()) {
      threads.front().detach();
      return true;
    }
  }
  present = nullptr;
  return false;
}

Work under_way() { return present; }

void go_on_with(Work work) {
  present = work;
  work();
}

bool await_end(double patience) {
  return await(patience, [work = present.load()] { return work == nullptr || present != work; });
}

bool is_this_thread() { return runs_errand; }
bool is_called_off() { return runs_errand && objections > 0; }

void call_off(double patience) {
  ++objections;
  await(patience, [] { return present == nullptr; });
}

void allow() { --objections; }

void forget_in_child() {
  present = nullptr;
  objections = 0;
}

}  // namespace gpublas::route::shared_gpu::errand
