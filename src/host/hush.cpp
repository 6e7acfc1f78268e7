#include "host/hush.h"

#include <atomic>

#include "core/once.h"
#include "core/settings.h"
#include "host/host_blas.h"
#include "os/code.h"
#include "os/process.h"

namespace gpublas::host {

struct Team {
  std::atomic<const void*> identity;
  std::atomic<std::uint32_t*> cycles;  // that it spins for; null until the next two are set
  std::uint32_t usual_cycles;
  ThreadControl threads;
  std::atomic<int> hushes;

  // The thread that writes last sees the last count.
  void settle() const {
    constexpr std::uint32_t kFewCycles = 1 << 16;
    for (int count = -1; count != hushes;) {
      count = hushes;
      std::atomic_ref(*cycles.load()).store(count > 0 ? kFewCycles : usual_cycles);
    }
  }
};

namespace {

constinit std::array<Team, 8> teams{};

[[gnu::constructor]] void end_hushes_in_child() {
  os::on_fork(nullptr, nullptr, [] {
    for (Team& team : teams) {
      if (team.hushes.exchange(0) != 0) team.settle();
    }
  });
}

}  // namespace

const Team* enrol_team(const os::SharedLibrary& library, const ThreadControl& threads) {
  const void* start = library.symbol("blas_thread_init");
  if (start == nullptr || !variable_text("OPENBLAS_THREAD_TIMEOUT").empty()) return nullptr;
  for (Team& team : teams) {
    if (const void* known = nullptr; !team.identity.compare_exchange_strong(known, start)) {
      if (known == start) return &team;
      continue;
    }
    // The defaults of OpenBLAS's two build systems.
    if (std::uint32_t* cycles = os::variable_set_by(start, {1U << 28, 1U << 26})) {
      team.usual_cycles = *cycles;
      team.threads = threads;
      team.cycles = cycles;
    }
    return &team;
  }
  return nullptr;
}

bool can_hush(const HostBlas& blas) { return blas.team() != nullptr && blas.team()->cycles != nullptr; }

// With one team or none, there is nobody else to ask.
Hush::Hush(const HostBlas& working)
    : Hush(teams[working.team() != nullptr ? 1 : 0].identity != nullptr ? working.threads().count() : 0,
           working.team()) {}

Hush::Hush(int threads, const Team* working) {
  if (threads <= 1) return;
  const int cpus = once([] { return usable_cpus(); });
  for (std::size_t number = 0; number < teams.size() && teams[number].identity != nullptr; ++number) {
    Team& team = teams[number];
    if (&team == working || team.cycles == nullptr || team.threads.count() - 1 + threads <= cpus) continue;
    teams_ |= 1U << number;
    ++team.hushes;
    team.settle();
  }
}

Hush::~Hush() {
  for (std::size_t number = 0; teams_ >> number != 0; ++number) {
    if ((teams_ >> number & 1U) == 0) continue;
    --teams[number].hushes;
    teams[number].settle();
  }
}

}  // namespace gpublas::host
