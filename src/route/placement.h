// Where a call is to run. A task here is a gpu::Task or a solvers::Task.
#pragma once

#include "core/counters.h"
#include "core/settings.h"
#include "route/choice/router.h"
#include "route/shared_gpu/offer.h"
#include "route/shared_gpu/reuse.h"

namespace gpublas::route {

inline bool is_examined(Mode mode, double total_weight) {
  return mode == Mode::gpu || (mode == Mode::automatic && total_weight >= kSmallCall);
}

struct Placement {
  Reason reason;
  Choice choice{reason};  // the router's, if it was asked
};

// `total_weight` is the whole batch's, if the task is a part of one. It finds where the operands lie.
template <class Task>
Placement decide(Task& task, double total_weight);
inline double patience_of(const Choice& choice) { return choice.kind != 0 ? choice.patience() : Claim::kForever; }
// For the summary: by how much GPUBLAS_REUSE would have shortened a call that took so long.
template <class Task>
double saving_by_reuse(const Task& task, const Choice& choice, double seconds);
// `seconds` run from the choice to the end of the call.
void learn(const Choice& choice, const shared_gpu::Result& result, double seconds);

inline void count(Place place, Index calls = 1) {
  constexpr std::array<gpublas_counter_id, kPlaces> kIds{GPUBLAS_GPU_CALLS, GPUBLAS_HOST_CALLS, GPUBLAS_BUILTIN_CALLS};
  Counters::add(kIds[ordinal(place)], calls);
}

}  // namespace gpublas::route
