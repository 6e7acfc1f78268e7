#include "route/on_cpu.h"

#include <utility>

#include "core/settings.h"
#include "cpu/builtin.h"
#include "cpu/parallel.h"
#include "host/lapack.h"

namespace gpublas::route {
namespace {

thread_local const CallHead* being_replayed = nullptr;

class Replaying {
 public:
  explicit Replaying(const CallHead& call) : call_(call), outer_(std::exchange(being_replayed, &call_)) {}
  ~Replaying() { being_replayed = outer_; }
  Replaying(const Replaying&) = delete;
  Replaying& operator=(const Replaying&) = delete;

 private:
  CallHead call_;
  const CallHead* outer_;
};

// The outermost LAPACK call that this thread has given to a host.
struct HandedBack {
  std::uintptr_t frame = 0;
  InnerBlas inner{};
};
thread_local HandedBack handed_back;

// R's xerbla leaves the host by longjmp, past our destructors. A later call from no deeper in the stack shows that.
bool is_inside_lapack() {
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) >= handed_back.frame) handed_back = {};
  return handed_back.frame != 0;
}

// A frame of its own lies deeper than the one from which the program's next call asks the question above.
[[gnu::noinline]] void hand_back(const SolverCall& call, InnerBlas inner) {
  struct Leaving {
    ~Leaving() { handed_back = {}; }
  } const leaving;
  handed_back = {reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), inner};
  host::run_lapack(call);
}

void run_replay(const Call& call, Replay& replay) {
  const Replaying replaying(call.head());
  replay();
}

// The built-in kernels stand in while the host is full, or another thread's fork takes long.
bool ran_on_host(const Call& call, const host::HostBlas& blas, Replay* replay) {
  // The forking thread may be waiting for a lock that this one holds.
  constexpr double kPatienceWithForks = 0.05;
  const bool insists = settings().reproducible;
  const SharingCores sharing(call.head(), weight(call));
  const host::OpenBlasBuffer buffer(weight(call) >= kQueuesInHost && blas.is_openblas());
  return (buffer.is_available() || insists) &&
         host::call_when_open([&] { replay != nullptr ? run_replay(call, *replay) : blas.run(call); },
                              insists                 ? host::kPatienceAtGate
                              : blas.is_callers_own() ? kPatienceWithForks
                                                      : 0);
}

}  // namespace

void insist_on_replay(const Call& call, Replay& replay) {
  host::call_regardless([&] { run_replay(call, replay); });
}

bool is_nested_call(const CallHead& call) {
  if (is_inside_lapack() && (is_lapack(call.routine) || handed_back.inner == InnerBlas::stays)) return true;
  return being_replayed != nullptr && being_replayed->routine == call.routine &&
         being_replayed->precision == call.precision;
}

int thread_limit_of(const host::HostBlas* host) {
  const int limit = host != nullptr && settings().threads == 0 ? host->threads().limit() : 0;
  // A host that was loaded by a thread bound to one core has taken that for the machine.
  return limit > 0 && limit < configured_threads() && limit < os::cpus_of_this_thread() ? limit : 0;
}

void run_on_cpu(const SolverCall& call, InnerBlas inner) {
  is_inside_lapack() ? host::run_lapack(call) : hand_back(call, inner);
}

Place run_on_cpu(const Call& call, Replay* replay) {
  const host::HostBlas& blas = host::host_of(call.head());
  if (suits_host(call, blas) && (replay != nullptr || blas.serves(call)) && !continues_transpose(call) &&
      ran_on_host(call, blas, replay))
    return Place::host;
  const cpu::ThreadLimit limit(thread_limit_of(call.host));
  const bool may_be_shared = weight(call) >= kSmallCall || is_scattered_copy(call) || is_long_reduction(call);
  const host::IdleThreadsAsleep asleep(may_be_shared ? cpu::most_threads() : 1);
  cpu::run(call);
  return Place::builtin;
}

}  // namespace gpublas::route
