#include "route/starting.h"

#include <thread>

#include "core/stopwatch.h"
#include "os/shared_library.h"
#include "route/shared_gpu/lease.h"
#include "route/shared_gpu/warm_up.h"
#include "service/client.h"

namespace gpublas::route {
namespace {

using namespace shared_gpu;

// The seconds that each costs the program, at its exit too: CUDA and cuBLAS in its own process, and cuSOLVER after
// those.
constexpr double kOwnCudaPrice = 0.8, kOwnSolverPrice = 0.2;
// A LAPACK routine's first call loads its kernels, of which the service has loaded those that many share.
constexpr double kKernelsPrice = 0.1, kFewKernelsPrice = 0.015;

// The seconds that calls would have saved so far: with a GPU, and with each routine's kernels.
using Account = std::atomic<double>;
constinit Account without_gpu{0};
constinit std::array<std::array<Account, kPrecisions>, kRoutines> without_kernels{};

// Any call may be the program's last, so a price is paid only once the calls so far would have repaid it.
bool repays(Account& account, double price, double saving) { return (account += std::max(saving, 0.0)) >= price; }

bool repays_start(double price, double saving) {
  return settings().start == Start::now || repays(without_gpu, price, saving);
}

// Only a process that has looked at the service knows which kernels that has loaded.
bool repays_kernels(const CallHead& call, double saving) {
  Account& account = without_kernels[ordinal(call.routine)][ordinal(call.precision)];
  if (!is_lapack(call.routine) || account >= kKernelsPrice) return true;
  if (!repays(account, has_loaded_kernels(call) ? kFewKernelsPrice : kKernelsPrice, saving)) return false;
  account = kKernelsPrice;
  return true;
}

Reason why_not_ready() { return why_unusable() != nullptr ? Reason::no_gpu : Reason::starting; }

std::optional<Reason> why_not_start(double saving, bool needs_own_cuda) {
  if (needs_own_cuda || !uses_service()) {
    if (!repays_start(has_own_cuda() && is_ready() ? kOwnSolverPrice : kOwnCudaPrice, saving))
      return Reason::start_unpaid;
  } else {
    // The service starts beside the program, so a call waits only if it would still end sooner.
    const Stopwatch waiting;
    for (double left = 0; (left = seconds_until_service()) > 0;
         std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      if (waiting.seconds() + left > saving) return why_not_ready();
    }
    // The driver opens channels one after another, and a job's ranks all wait for the last.
    if (!repays_start(kChannelPrice * settings().ranks.count, saving)) return Reason::start_unpaid;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reason> seek_start(const CallHead& call, double saving, bool needs_own_cuda) {
  const bool must_start = !is_ready_for(call.routine) || (needs_own_cuda && uses_service());
  if (must_start && saving <= 0) return Reason::cpu_faster;
  const std::optional<Reason> why_not = must_start ? why_not_start(saving, needs_own_cuda) : std::nullopt;
  const bool has_kernels = repays_kernels(call, saving);
  if (why_not) return why_not;
  if (!has_kernels) return saving > 0 ? Reason::first_use_unpaid : Reason::cpu_faster;
  if (!must_start) return std::nullopt;
  if (needs_own_cuda) leave_service();
  if (!start()) return why_not_ready();
  if (is_lapack(call.routine)) why_no_solver(call.routine, Precision::d);
  return std::nullopt;
}

void start_now_if_asked() {
  static constinit std::atomic_flag has_asked;
  if (has_asked.test() || current_mode() == Mode::cpu || has_asked.test_and_set()) return;
  if (settings().start == Start::now) {
    uses_service() ? void(seconds_until_service()) : void(warm_up());
  } else if (is_switched_on(service::kUnderRunVariable) && !os::Loading::was_cut_short()) {
    const os::CallerShielded shielded;
    service::launch_ahead();
  }
}

}  // namespace gpublas::route
