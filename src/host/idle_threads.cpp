#include "host/idle_threads.h"

#include <atomic>

#include "core/once.h"
#include "core/settings.h"
#include "host/host_blas.h"
#include "os/code.h"
#include "os/process.h"

namespace gpublas::host {

struct ThreadPool {
  std::atomic<const void*> identity;
  std::atomic<std::uint32_t*> cycles;  // that it spins for; null until the next two are set
  std::uint32_t usual_cycles;
  ThreadControl threads;
  std::atomic<int> requests;  // that it should not spin

  // The thread that writes last sees the last count.
  void apply_requests() const {
    constexpr std::uint32_t kFewCycles = 1 << 16;
    for (int count = -1; count != requests;) {
      count = requests;
      std::atomic_ref(*cycles.load()).store(count > 0 ? kFewCycles : usual_cycles);
    }
  }
};

namespace {

constinit std::array<ThreadPool, 8> pools{};

[[gnu::constructor]] void restore_spinning_in_child() {
  os::on_fork(nullptr, nullptr, [] {
    for (ThreadPool& pool : pools) {
      if (pool.requests.exchange(0) != 0) pool.apply_requests();
    }
  });
}

}  // namespace

const ThreadPool* enrol_pool(const os::SharedLibrary& library, const ThreadControl& threads) {
  const void* start = library.symbol("blas_thread_init");
  if (start == nullptr || !variable_text("OPENBLAS_THREAD_TIMEOUT").empty()) return nullptr;
  for (ThreadPool& pool : pools) {
    if (const void* known = nullptr; !pool.identity.compare_exchange_strong(known, start)) {
      if (known == start) return &pool;
      continue;
    }
    // The defaults of OpenBLAS's two build systems.
    if (std::uint32_t* cycles = os::variable_set_by(start, {1U << 28, 1U << 26})) {
      pool.usual_cycles = *cycles;
      pool.threads = threads;
      pool.cycles = cycles;
    }
    return &pool;
  }
  return nullptr;
}

bool can_stop_spinning(const HostBlas& blas) { return blas.pool() != nullptr && blas.pool()->cycles != nullptr; }

// With one pool or none, there is nobody else to ask.
IdleThreadsAsleep::IdleThreadsAsleep(const HostBlas& working)
    : IdleThreadsAsleep(pools[working.pool() != nullptr ? 1 : 0].identity != nullptr ? working.threads().count() : 0,
                        working.pool()) {}

IdleThreadsAsleep::IdleThreadsAsleep(int threads, const ThreadPool* working) {
  if (threads <= 1) return;
  const int cpus = once([] { return usable_cpus(); });
  for (std::size_t number = 0; number < pools.size() && pools[number].identity != nullptr; ++number) {
    ThreadPool& pool = pools[number];
    if (&pool == working || pool.cycles == nullptr || pool.threads.count() - 1 + threads <= cpus) continue;
    pools_ |= 1U << number;
    ++pool.requests;
    pool.apply_requests();
  }
}

IdleThreadsAsleep::~IdleThreadsAsleep() {
  for (std::size_t number = 0; pools_ >> number != 0; ++number) {
    if ((pools_ >> number & 1U) == 0) continue;
    --pools[number].requests;
    pools[number].apply_requests();
  }
}

}  // namespace gpublas::host
