// Where a call is to run. A task here is a gpu::Task or a solvers::Task.
#pragma once

#include "core/counters.h"
#include "core/settings.h"
#include "route/choice/question.h"
#include "route/shared_gpu/offer.h"
#include "route/shared_gpu/reuse.h"

namespace gpublas::route {

inline bool is_examined(Mode mode, double total_weight) {
  return mode == Mode::gpu || (mode == Mode::automatic && total_weight >= kSmallCall);
}

struct Placement {
  Reason reason;
  // The rest is set if the router was asked.
  std::optional<Question> question{};
  PerSide<double> cost{};
  double gpu_occupancy = 0;

  [[nodiscard]] shared_gpu::Stakes stakes() const {
    if (!question) return {};
    // A crowd fills the GPU until the sides cost the same, so the difference says nothing of what the GPU is worth.
    if (question->callers > 1) return {.patience = cost.cpu};
    return {.patience = cost.cpu, .gain = cost.cpu - cost.gpu};
  }
};

// `total_weight` is the whole batch's, if the task is a part of one. It finds where the operands lie.
template <class Task>
Placement place(Task& task, double total_weight);
// `seconds` run from the choice to the end of the call.
void learn(const Placement& placement, const shared_gpu::Result& result, double seconds);

inline void count(Place place, Index calls = 1) {
  constexpr std::array<gpublas_counter_id, kPlaces> kIds{GPUBLAS_GPU_CALLS, GPUBLAS_HOST_CALLS, GPUBLAS_BUILTIN_CALLS};
  Counters::add(kIds[ordinal(place)], calls);
}

}  // namespace gpublas::route
