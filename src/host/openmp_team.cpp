#include "host/openmp_team.h"

#include <strings.h>

#include <cmath>
#include <utility>

#include "core/once.h"
#include "core/settings.h"
#include "core/stopwatch.h"
#include "host/openmp_regions.h"
#include "os/machine.h"
#include "os/process.h"

namespace gpublas::host {
namespace {

constinit thread_local OpenMpTeam* serving_team = nullptr;
// The first call after the program's last region, and the end of our own last region.
constinit thread_local Stopwatch::Moment program_ran = Stopwatch::long_ago(), team_served = Stopwatch::long_ago();

bool variable_begins(const char* name, std::string_view start) {
  const char* value = os::environment(name);
  return value != nullptr && strncasecmp(value, start.data(), start.size()) == 0;
}

double libgomp_spin_seconds() {
  // 300,000 pause instructions, of up to 160 cycles each.
  constexpr double kByDefault = 0.02;
  if (variable_begins("GOMP_SPINCOUNT", "0")) return 0;
  if (variable_begins("GOMP_SPINCOUNT", "inf") || variable_begins("OMP_WAIT_POLICY", "active")) return HUGE_VAL;
  return variable_begins("OMP_WAIT_POLICY", "passive") && !variable_begins("GOMP_SPINCOUNT", "") ? 0 : kByDefault;
}

bool is_likely_awake(const KnownTeam& team) {
  // Our own regions keep it spinning, which would hold up other threads long after the program has done with OpenMP.
  // Letting it fall asleep costs one spin, and so this share of the time.
  constexpr double kShareLost = 0.05;
  const double spin = team.runtime->spin_milliseconds != nullptr ? 1e-3 * team.runtime->spin_milliseconds()
                                                                 : once([] { return libgomp_spin_seconds(); });
  // A team with more threads than cores hardly spins.
  if (spin == 0 || team.size > std::max(once([] { return os::allowed_cpus(); }), configured_threads())) return false;
  // Regions are not timed, so the first call after one may wake the team.
  if (team.has_run) program_ran = Stopwatch().start();
  const double without_program = Stopwatch(program_ran).seconds();
  return without_program < spin || (Stopwatch(team_served).seconds() < spin && kShareLost * without_program < spin);
}

}  // namespace

OpenMpTeam::OpenMpTeam() noexcept {
  const KnownTeam team = team_of_this_thread();
  if (team.size == 0 || !is_likely_awake(team)) return;
  runtime_ = team.runtime;
  size_ = team.size;
}

void OpenMpTeam::serve(WorkerPool& pool) noexcept {
  if (runtime_ == nullptr || serving_team != nullptr) return;
  serving_team = this;
  WorkerPool::Substitutes& members = members_.emplace(pool);
  const auto in_members = [](void* erased) {
    OpenMpTeam& self = *static_cast<OpenMpTeam*>(erased);
    if (self.members_) self.members_->serve(self.runtime_->thread_number() - 1);
  };
  runtime_->start_region(in_members, this, size_);
  members.begin(runtime_->team_size() - 1);
}

void OpenMpTeam::dismiss() noexcept {
  OpenMpTeam* team = std::exchange(serving_team, nullptr);
  if (team == nullptr || !team->members_) return;
  team->members_->end();
  {
    // LLVM's runtime would put back the floating-point state with which the region began.
    const os::CallerShielded shielded;
    team->runtime_->end_region();
  }
  team->members_.reset();
  team_served = Stopwatch().start();
}

}  // namespace gpublas::host
