#include "gpu/planners/planner.h"

#include <cstdlib>

#include "gpu/planners/gram.h"

namespace gpublas::gpu {
namespace {

// Programs shift a vector along itself, or sum into one element, and then the order of the elements matters.
bool is_order_free(const Call& call) {
  if (call.is_reduction()) return true;
  if (call.c.ld == 0 || (call.a.ld == 0 && writes_a(call.routine))) return false;
  if (!call.has_array(Role::a) || !call.a.extent().overlaps(call.c.extent())) return true;
  // Such as two rows of one matrix.
  const Index period = std::abs(call.c.ld) * call.c.element_size;
  const Index offset = std::abs(call.c.data - call.a.data) % period;
  return std::abs(call.a.ld) == std::abs(call.c.ld) && std::min(offset, period - offset) >= call.c.element_size;
}

const Planner* planner_for(const Call& call) {
  // cuBLAS cannot conjugate a matrix without transposing it.
  if (level(call.routine) == 3 && (call.op_a == Op::conjugate || call.op_b == Op::conjugate)) return nullptr;
  switch (traits(call.routine).planner) {
    case PlannerKind::level1: return is_order_free(call) ? &kLevel1Planner : nullptr;
    case PlannerKind::product: return is_gram(call) ? &kGramPlanner : &kProductPlanner;
    case PlannerKind::triangular: return &kTriangularPlanner;
    case PlannerKind::none: break;
  }
  return nullptr;
}

}  // namespace

const Planner* planner_for(const Task& task) {
  const Planner* planner = planner_for(task.call);
  return planner != nullptr && task.count > 1 ? &kBatchPlanner : planner;
}

}  // namespace gpublas::gpu
