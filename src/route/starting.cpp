#include "route/starting.h"

#include <cmath>

#include "core/stopwatch.h"
#include "route/choice/start_account.h"
#include "route/shared_gpu/right_of_way.h"
#include "route/shared_gpu/seat.h"
#include "route/shared_gpu/warm_up.h"

namespace gpublas::route {
namespace {

constinit StartAccount for_blas, for_lapack;
constinit std::atomic<Stopwatch::Moment> born_at{Stopwatch::long_ago()};

[[gnu::constructor]] void note_birth() { born_at = Stopwatch().start(); }

StartAccount& account_of(Routine routine) { return is_lapack(routine) ? for_lapack : for_blas; }

StartPrice price_of_start(Routine routine, int other_processes) {
  if (shared_gpu::started() && is_lapack(routine)) return kSolverStart;
  StartPrice price = kGpuStart.after(other_processes);
  if (account_of(routine).has_paid_for(kGpuStart) && shared_gpu::seat::has_rivals())
    price.least_age += kDelayAmongRivals;
  if (is_lapack(routine)) price.seconds += kSolverStart.seconds;
  return price;
}

// A caller that holds the loader's lock, as a library's constructor does, keeps the errand from going on.
Reason await_start(Routine routine, double saving) {
  if (!shared_gpu::errand::await_end(std::min(saving, shared_gpu::kPatienceWithLocks))) return Reason::starting;
  // Only an interruption, or a start that was for the BLAS alone, leaves anything for this thread to do.
  if (!shared_gpu::start()) return shared_gpu::why_unusable() != nullptr ? Reason::no_gpu : Reason::starting;
  if (is_lapack(routine)) shared_gpu::why_no_solver(routine, Precision::d);
  return Reason::gpu_faster;
}

}  // namespace

Reason seek_start(Routine routine, double saving, bool shares_gpu_memory) {
  using namespace shared_gpu;
  if (const double elapsed = seconds_warming_up(); elapsed >= 0) {
    // A start that is overdue is taken to last as long again.
    const double left = std::abs(price_of_start(routine, seat::others()).seconds - elapsed);
    return saving >= std::max(left, kSolverStart.seconds) ? await_start(routine, saving) : Reason::starting;
  }
  if (is_starting()) return Reason::starting;

  const bool is_asked = settings().start == Start::now;
  const double age = Stopwatch(born_at).seconds();
  const auto action = [&](int others) {
    return account_of(routine).action(saving, price_of_start(routine, others), age);
  };
  const auto is_due = [&](int others) { return action(others) != StartAction::none; };
  if (!is_asked && !is_due(seat::others())) return Reason::start_unpaid;
  if (start_would_wait(shares_gpu_memory)) return Reason::program_on_gpu;
  if (!is_asked && !started() && !seat::take(is_due))
    return seat::are_all_taken() ? Reason::no_seat : Reason::start_unpaid;

  const bool waits = action(seat::others()) == StartAction::wait;
  // A wait for another thread has a bound, which a call this long would outlast.
  if (!waits || saving < kPatienceWithLocks) warm_up_in_background(is_asked || is_lapack(routine));
  return waits ? await_start(routine, saving) : Reason::starting;
}

void seek_rehearsal() {
  if (for_lapack.has_paid_for(kSolverStart)) shared_gpu::rehearse_in_background();
}

void note_forgone(Routine routine, double seconds) {
  if (seconds > 0) account_of(routine).forgo(seconds);
}

void start_now_if_asked() {
  static constinit std::atomic_flag has_asked;
  if (settings().start != Start::now || current_mode() == Mode::cpu || has_asked.test() || has_asked.test_and_set())
    return;
  if (!shared_gpu::start_would_wait(false)) shared_gpu::warm_up_in_background(true);
}

}  // namespace gpublas::route
