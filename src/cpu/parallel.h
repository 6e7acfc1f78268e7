// Fork and join for the built-in kernels. The threads start at the first need, and serve any number of callers.
#pragma once

#include <algorithm>

#include "core/matrix.h"

namespace gpublas::cpu {

// How many threads one call may use, its caller included.
int most_threads();
// A count below one, or above the configured number, restores that number.
void limit_threads(int count);

// While it lasts, lowers most_threads() for this thread. A count of 0 sets no limit.
class ThreadLimit {
 public:
  explicit ThreadLimit(int count);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  int outer_;
};

// As many threads as have `least_each` of the work to do.
inline int threads_for(double work, double least_each) {
  if (work < 2 * least_each) return 1;
  return static_cast<int>(std::min<double>(most_threads(), work / least_each));
}

// For work that is limited by memory or cache.
inline constexpr Index kBytesPerThread = 128 << 10;
inline int threads_for_bytes(Index bytes) { return threads_for(static_cast<double>(bytes), kBytesPerThread); }
inline int threads_for_flops(double flops) { return threads_for(flops, 1e6); }

namespace detail {
void run_parts(Index parts, int threads, void (*run)(const void* body, Index part), const void* body);

template <class Body>
void run_each(Index parts, int threads, const Body& body) {
  run_parts(
      parts, threads, [](const void* erased, Index part) { (*static_cast<const Body*>(erased))(part); }, &body);
}
}  // namespace detail

// Calls body(part) for each part. Only threads that are idle join in, so this may be nested, and never waits for
// another caller. Repeated calls give the same first part to the same thread, whose cache then holds its data.
template <class Body>
void parallel_for(Index parts, int threads, const Body& body) {
  if (threads > 1 && parts > 1) return detail::run_each(parts, threads, body);
  for (Index part = 0; part < parts; ++part) body(part);
}

// Calls body(range) with near-equal shares of [0, count), one for each thread, that begin at multiples of `granule`.
template <class Body>
void parallel_ranges(Index count, Index granule, int threads, const Body& body) {
  if (threads <= 1) return body(Range{0, count});
  const Index granules = ceil_div(count, granule);
  const Index parts = std::min<Index>(threads, granules);
  detail::run_each(parts, threads, [&](Index part) {
    body(Range{part * granules / parts * granule, std::min(count, (part + 1) * granules / parts * granule)});
  });
}

}  // namespace gpublas::cpu
