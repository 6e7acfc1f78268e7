#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/stopwatch.h"

namespace gpublas::cli {

// The median time of `run` over about `budget` seconds. `before`, if any, precedes each run, and is not timed.
inline double median_seconds(const std::function<void()>& run, double budget,
                             const std::function<void()>& before = {}) {
  constexpr std::size_t kFewestSamples = 3;
  constexpr double kShortestSample = 50e-6;
  std::vector<double> samples;
  int batch = 1;
  for (const Stopwatch total; samples.size() < kFewestSamples || total.seconds() < budget;) {
    if (before) before();
    const Stopwatch watch;
    for (int i = 0; i < batch; ++i) run();
    const double seconds = watch.seconds();
    if (seconds < kShortestSample && !before) {
      batch *= 2;
    } else {
      samples.push_back(seconds / batch);
    }
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

}  // namespace gpublas::cli
