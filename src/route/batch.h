// Many calls of one shape whose outputs do not overlap.
#pragma once

#include "cpu/parallel.h"
#include "route/dispatch.h"

namespace gpublas::route {

// The GPU takes the batch as a whole, if at all. Otherwise small calls share the threads among them. They run on the
// built-in kernels, since not every host BLAS may be called from several threads at once.
template <class CallAt>
void dispatch_batch(Index count, const CallAt& call_at) {
  if (count == 0 || (count > 1 && detail::route_batch(count, std::cref(call_at)))) return;
  const Call first = call_at(0);
  dispatch(first);
  const Index rest = count - 1;
  const bool small = first.multiply_adds() < std::min(detail::shortcut_below.load(), kSmallCall);
  const int threads = small ? cpu::threads_for_flops(first.flops() * static_cast<double>(rest)) : 1;
  if (threads == 1 || rest < threads) {
    for (Index i = 1; i < count; ++i) dispatch(call_at(i));
    return;
  }
  cpu::parallel_ranges(rest, 1, threads, [&](Range own) {
    for (Index i = own.begin; i < own.end; ++i) cpu::run(call_at(i + 1));
  });
  Counters::add(GPUBLAS_BUILTIN_CALLS, rest);
}

}  // namespace gpublas::route
