// Predicts when a product will end, as its kernels and downloads are added, so that a planner can compare orders.
#pragma once

#include <algorithm>
#include <cmath>

#include "gpu/plan/layout.h"

namespace gpublas::gpu {

// Sizes are in elements.
class Forecast {
 public:
  Forecast(const Task& task, const Resources& resources)
      : loads_(task.travels(Role::c) && loads_output(task.call)),
        stores_(task.travels(Role::c)),
        one_way_(element_rate(0.9 * resources.rates.link, task.call, resources)),
        both_ways_(element_rate(kTwoWayGain * resources.rates.link, task.call, resources)),
        multiply_adds_(resources.rates.flops(task.call) / (is_complex(task.call.precision) ? 8 : 2) /
                       (is_among(task.call.routine, {Routine::syr2k, Routine::her2k}) ? 2 : 1)),
        burst_(is_double(task.call.precision) ? 1.2 : 1) {}

  // The old values of a block of the output, if they are needed.
  void load(Index block) {
    if (loads_) upload(block);
  }

  // A kernel that sums `terms` products into a block, once this much more has arrived.
  void compute(Index uploaded, Index block, Index terms) {
    upload(uploaded);
    const double seconds =
        kLaunchSeconds + static_cast<double>(block) * static_cast<double>(terms + kTermsLostPerKernel) / multiply_adds_;
    computed_ = std::max(computed_, uploaded_) + seconds;
    computed_soonest_ = std::max(computed_soonest_, uploaded_) + seconds / burst_;
  }

  void download(Index block) {
    const auto elements = static_cast<double>(stores_ ? block : 0);
    downloaded_ = std::max(downloaded_, computed_) + elements / one_way_;
    to_download_ += elements;
  }

  // How many elements can arrive before the GPU may run out of work.
  [[nodiscard]] Index headroom() const { return static_cast<Index>((computed_soonest_ - uploaded_) * one_way_); }
  // For an element of the output, the ratio of those two times.
  [[nodiscard]] double compute_over_download(Index terms) const {
    return stores_ ? static_cast<double>(terms) / multiply_adds_ * one_way_ : HUGE_VAL;
  }
  [[nodiscard]] double upload_seconds() const { return uploaded_; }
  [[nodiscard]] double seconds() const { return std::max(downloaded_, uploaded_ + to_download_ / one_way_); }

 private:
  static constexpr double kLaunchSeconds = 10e-6;
  // Reading and writing the block of C costs a kernel about as much as this many more terms.
  static constexpr Index kTermsLostPerKernel = 80;

  static double element_rate(double link, const Call& call, const Resources& resources) {
    return std::min(link, staging_rate(resources.threads)) / static_cast<double>(call.c.element_size);
  }

  // Downloads that are ready meanwhile take up to half of what the two directions have between them.
  void upload(Index count) {
    const auto elements = static_cast<double>(count);
    const double alone = elements / one_way_;
    const double not_ready = std::max(0.0, downloaded_ - uploaded_ - alone) * one_way_;
    const double beside = std::clamp(to_download_ - not_ready, 0.0, elements);
    to_download_ -= beside;
    uploaded_ += std::max(alone, (elements + beside) / both_ways_);
  }

  bool loads_, stores_;
  // Per second.
  double one_way_, both_ways_, multiply_adds_;
  // Tensor cores run this much faster until the GPU meets its power limit.
  double burst_;
  // Seconds from the start until each comes free.
  double uploaded_ = 0, computed_ = 0, computed_soonest_ = 0, downloaded_ = 0;
  double to_download_ = 0;  // when the uploads so far have ended
};

}  // namespace gpublas::gpu
