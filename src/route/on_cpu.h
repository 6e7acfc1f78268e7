// The CPU path: the host BLAS where it serves, else the built-in kernels.
#pragma once

#include "host/discovery.h"
#include "host/gate.h"
#include "route/decision.h"
#include "route/numpy_transposes.h"
#include "route/replay.h"
#include "route/sharing_cores.h"

namespace gpublas::route {

// OpenBLAS leaves most reductions on one thread, and sums them in the working precision. Those that it does share out
// are left to it, since two pools of threads slow each other; but not so many floats that the rounding errors add up.
inline bool is_long_reduction(const Call& call) {
  constexpr Index kLongBytes = 1 << 20;
  if (!call.is_reduction() || call.a.bytes() < kLongBytes) return false;
  if (is_double(call.precision))
    return call.routine == Routine::nrm2 || call.routine == Routine::iamax || call.routine == Routine::iamin;
  return call.routine != Routine::asum || call.a.bytes() >= 32 * kLongBytes;
}

inline bool suits_host(const Call& call, const host::HostBlas& blas) {
  return blas.is_callers_own() ? blas.takes_as_called(call) : blas.serves(call) && !is_long_reduction(call);
}

inline Place cpu_place(const Call& call) {
  return suits_host(call, host::host_of(call.head())) && host::ActiveCall::is_open() ? Place::host : Place::builtin;
}

// `replay`, if there is one, makes this very call to the caller's own library.
Place run_on_cpu(const Call& call, Replay* replay = nullptr);
// The calls that the host's LAPACK makes by name come back to us. They stay on the CPU, where they give the verdicts
// and the bits that they give without gpublas. Only its BLAS calls can be let go.
enum class InnerBlas : std::uint8_t { stays, is_routed };
void run_on_cpu(const SolverCall& call, InnerBlas inner = InnerBlas::stays);
// A replay for which nothing could stand in: that of a batch of which `call` is one product.
void insist_on_replay(const Call& call, Replay& replay);
// Whether the call is a part of one that this thread has given to a host: a step of a LAPACK routine, or a replayed
// call that the library only passes on, as some pass CBLAS calls to Fortran.
bool is_nested_call(const CallHead& call);

// The limit that the program has put on the host's threads, which holds for ours too. 0 if there is none.
int thread_limit_of(const host::HostBlas* host);

}  // namespace gpublas::route
