#include "route/starting.h"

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

double price_of_start(bool is_by_service) {
  // The driver opens channels one after another, and a job's ranks all wait for the last.
  if (is_by_service) return kChannelPrice * settings().ranks.count;
  return has_own_cuda() && is_ready() ? kOwnSolverPrice : kOwnCudaPrice;
}

}  // namespace

std::optional<Reason> seek_start(const CallHead& call, double saving, bool needs_own_cuda) {
  const bool must_start = !is_ready_for(call.routine) || (needs_own_cuda && uses_service());
  if (must_start && saving <= 0) return Reason::cpu_faster;
  const bool is_by_service = !needs_own_cuda && uses_service();
  const bool lacks_service = must_start && is_by_service && !has_service_within(0);
  const bool is_start_paid = !must_start || repays_start(price_of_start(is_by_service), saving);
  const bool are_kernels_paid = repays_kernels(call, saving);
  // The service starts beside the program, so a call waits for it only if it would then use it, and still end sooner.
  if (lacks_service && !(is_start_paid && are_kernels_paid && has_service_within(saving))) return why_not_ready();
  if (!is_start_paid) return Reason::start_unpaid;
  if (!are_kernels_paid) return saving > 0 ? Reason::first_use_unpaid : Reason::cpu_faster;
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
    uses_service() ? void(has_service_within(0)) : void(warm_up());
  } else if (is_switched_on(service::kUnderRunVariable) && !os::Loading::was_cut_short()) {
    const os::CallerShielded shielded;
    service::launch_ahead();
  }
}

}  // namespace gpublas::route
