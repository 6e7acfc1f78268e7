// GPUBLAS_LOG.
#pragma once

#include "core/stopwatch.h"
#include "route/log/sizes.h"
#include "route/shared_gpu/offer.h"

namespace gpublas::route {

struct Served {
  Index calls;  // more than one for a batch
  Place place;
  shared_gpu::Result result;
  double seconds = 0;
};

// Prints a line now, or adds the call to the summary printed at exit, as the setting asks.
void log_call(const Call& call, const Served& served);
void log_call(const SolverCall& call, const Served& served);

// The same for a call that is sampled. It stands for those that went untimed before it.
void log_sample(const CallHead& call, const Sizes& sizes, double call_weight, Place place, double seconds);

// Less what reading the clock takes.
double seconds_of(auto run) {
  const Stopwatch watch;
  run();
  const double first = watch.seconds();
  return std::max(first - (watch.seconds() - first), 0.0);
}

// While one lasts, the summary counts the program as inside the BLAS or LAPACK.
class InsideCall {
 public:
  InsideCall();
  ~InsideCall();
  InsideCall(const InsideCall&) = delete;
  InsideCall& operator=(const InsideCall&) = delete;

  [[nodiscard]] static bool is_under_way();

 private:
  struct Tally* tally_ = nullptr;
};

// For a routine that is numbered as in other_lapack.h.
void log_other_routine(std::size_t number, double seconds);

// Says that calls of this exported name go straight to the library.
void log_passed_through(const char* name, const char* library);

}  // namespace gpublas::route
