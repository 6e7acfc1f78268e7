// Predicts when a product will end, as its kernels and downloads are added, so that a planner can compare orders.
#pragma once

#include <algorithm>

#include "gpu/planners/layout.h"

namespace gpublas::gpu {

// Sizes are in elements.
class Forecast {
 public:
  Forecast(const Task& task, const Resources& resources)
      : loads_(task.travels(Role::c) && loads_output(task.call)),
        stores_(task.travels(Role::c)),
        one_way_(0.9 * element_rate(resources.rates.link, task.call, resources)),
        both_ways_(element_rate(1.5 * resources.rates.link, task.call, resources)),
        multiply_adds_(resources.rates.flops(task.call.precision) / (is_complex(task.call.precision) ? 8 : 2) /
                       (is_among(task.call.routine, {Routine::syr2k, Routine::her2k}) ? 2 : 1)) {}

  // The old values of a block of the output, if they are needed.
  void load(Index block) {
    if (loads_) upload(block);
  }

  // A kernel that sums `terms` products into a block, once this much more has arrived.
  void compute(Index uploaded, Index block, Index terms) {
    upload(uploaded);
    computed_ = std::max(computed_, uploaded_) + kLaunchSeconds +
                static_cast<double>(block) * static_cast<double>(terms + kTermsLostPerKernel) / multiply_adds_;
  }

  void download(Index block) {
    const auto elements = static_cast<double>(stores_ ? block : 0);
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

  void upload(Index count) {
    const auto elements = static_cast<double>(count);
    uploaded_ += elements / one_way_;
    // Until there is something to download, the link's other direction lies idle.
    link_busy_ += elements / (stores_ && downloaded_ > 0 ? both_ways_ : one_way_);
  }

  bool loads_, stores_;
  // Per second.
  double one_way_, both_ways_, multiply_adds_;
  // Seconds from the start until each comes free.
  double uploaded_ = 0, computed_ = 0, downloaded_ = 0, link_busy_ = 0;
};

}  // namespace gpublas::gpu
