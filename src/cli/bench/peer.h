// The ways of running a call that the benchmark compares.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/problems/problem.h"

namespace gpublas::bench {

using namespace problems;

class Runner {
 public:
  virtual ~Runner() = default;

  virtual Allocator allocator(const Case& /*chosen*/) { return {}; }
  // False if this peer has no such routine. Only run() is timed.
  virtual bool prepare(const Problem& problem) = 0;
  virtual void run(const Problem& problem) = 0;
  virtual void fetch_result(const Call& /*call*/) {}
  virtual void finish(const Problem& /*problem*/) {}

  // The relative error with which it may read its inputs.
  virtual double input_rounding() { return 0; }

  // Of the runs since prepare().
  virtual std::string note() { return {}; }
  // What to report in place of the measured time.
  virtual double reported_seconds(const Call& /*call*/, double measured) { return measured; }
  // A line for the report's heading, asked for after the last case.
  virtual std::string describe() { return {}; }
};

// A peer may come in several variants, of which the fastest counts for each case.
struct Variant {
  std::string peer;
  std::string setting;
  // Runs in a process of its own. Throws std::exception, with the reason, if the peer is absent.
  std::function<std::unique_ptr<Runner>()> start;
};

// This starts the driver, which a child forked later cannot use.
bool has_gpu();

std::vector<Variant> library_variants();
std::vector<Variant> cublas_variants();

}  // namespace gpublas::bench
