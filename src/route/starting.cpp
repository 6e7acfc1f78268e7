#include "route/starting.h"

#include <thread>

#include "core/stopwatch.h"
#include "os/shared_library.h"
#include "route/choice/start_account.h"
#include "route/shared_gpu/lease.h"
#include "route/shared_gpu/warm_up.h"
#include "service/client.h"

namespace gpublas::route {
namespace {

using namespace shared_gpu;

constinit StartAccount account;

bool is_repaid(double price, double saving) { return settings().start == Start::now || account.repays(price, saving); }

Reason start_for(Routine routine) {
  if (!start()) return why_unusable() != nullptr ? Reason::no_gpu : Reason::starting;
  if (is_lapack(routine)) why_no_solver(routine, Precision::d);
  return Reason::gpu_faster;
}

}  // namespace

Reason seek_start(Routine routine, double saving, bool needs_own_cuda) {
  if (needs_own_cuda || !uses_service()) {
    const bool has_blas = has_own_cuda() && is_ready();
    if (!is_repaid(has_blas ? kOwnSolverPrice : kOwnCudaPrice, saving)) return Reason::start_unpaid;
    leave_service();
    return start_for(routine);
  }
  // The service starts beside the program, so a call waits only if it would still end sooner.
  const Stopwatch waiting;
  for (double left = 0; (left = seconds_until_service()) > 0;
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (waiting.seconds() + left > saving) return why_unusable() != nullptr ? Reason::no_gpu : Reason::starting;
  }
  return is_repaid(kChannelPrice, saving) ? start_for(routine) : Reason::start_unpaid;
}

void note_forgone(double seconds) {
  if (seconds > 0) account.forgo(seconds);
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
