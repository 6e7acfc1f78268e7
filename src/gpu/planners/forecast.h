// Predicts when a plan will end, as its kernels and downloads are added, so that a planner can compare schedules.
#pragma once

#include <algorithm>

#include "gpu/planners/planner.h"

namespace gpublas::gpu {

class Forecast {
 public:
  Forecast(const Call& call, const Resources& resources)
      : one_way_(0.9 * element_rate(resources.rates.link, call, resources)),
        both_ways_(element_rate(1.5 * resources.rates.link, call, resources)),
        multiply_adds_(resources.rates.flops(call.precision) / (is_complex(call.precision) ? 8 : 2)) {}

  // A kernel that sums `terms` products into a block, once this many more elements have arrived.
  void compute(Index uploaded_elements, const Region& block, Index terms) {
    const auto elements = static_cast<double>(uploaded_elements);
    uploaded_ += elements / one_way_;
    // Until there is something to download, the link's other direction lies idle.
    link_busy_ += elements / (downloaded_ > 0 ? both_ways_ : one_way_);
    computed_ = std::max(computed_, uploaded_) + kLaunchSeconds +
                static_cast<double>(block.area()) * static_cast<double>(terms + kTermsLostPerKernel) / multiply_adds_;
  }

  void download(const Region& block) {
    const auto elements = static_cast<double>(block.area());
    downloaded_ = std::max(downloaded_, computed_) + elements / one_way_;
    link_busy_ += elements / both_ways_;
  }

  // How many elements can arrive before the GPU runs out of work.
  [[nodiscard]] double headroom() const { return (computed_ - uploaded_) * one_way_; }
  [[nodiscard]] double seconds() const { return std::max(downloaded_, link_busy_); }

 private:
  static constexpr double kLaunchSeconds = 10e-6;
  // Reading and writing the block of C costs a kernel about as much as this many more terms.
  static constexpr Index kTermsLostPerKernel = 80;

  static double element_rate(double link, const Call& call, const Resources& resources) {
    return std::min(link, staging_rate(resources.threads)) / static_cast<double>(call.c.element_size);
  }

  // Per second.
  double one_way_, both_ways_, multiply_adds_;
  // Seconds from the start until each comes free.
  double uploaded_ = 0, computed_ = 0, downloaded_ = 0, link_busy_ = 0;
};

}  // namespace gpublas::gpu
