#include "gpu/planners/planner.h"

#include <cstdlib>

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

// A factorisation in the program's own GPU memory could not leave its input intact when it fails. cuSOLVER counts
// elements, those of its workspaces too, in 32 bits.
bool suits_solver(const Task& task) {
  constexpr Index kMostLines = 1 << 21;
  const auto fits = [](const Matrix& matrix) {
    return matrix.rows <= kMostLines && matrix.cols <= kMostLines / 2 &&
           padded(nullptr, matrix.rows, matrix.cols, sizeof(float)).ld * matrix.cols <= INT32_MAX;
  };
  const Call& call = task.call;
  return !task.shares_gpu_memory() && fits(call.a) && fits(call.c) &&
         (call.routine != Routine::orgqr || call.b.cols > 0);
}

const Planner* planner_for(const Call& call) {
  using enum Routine;
  if (level(call.routine) == 1)
    return !is_among(call.routine, {axpby, dsdot}) && is_order_free(call) ? &kLevel1Planner : nullptr;
  if (level(call.routine) == 2) {
    if (call.routine == trsv) return &kTriangularPlanner;
    return is_among(call.routine, {gemv, symv, ger, gerc}) ? &kProductPlanner : nullptr;
  }
  // cuBLAS cannot conjugate a matrix without transposing it.
  if (call.routine == omatcopy || call.op_a == Op::conjugate || call.op_b == Op::conjugate) return nullptr;
  return call.routine == trmm || call.routine == trsm ? &kTriangularPlanner : &kProductPlanner;
}

}  // namespace

const Planner* planner_for(const Task& task) {
  if (is_lapack(task.call.routine)) return suits_solver(task) ? &kLapackPlanner : nullptr;
  const Planner* planner = planner_for(task.call);
  return planner != nullptr && task.count > 1 ? &kBatchPlanner : planner;
}

}  // namespace gpublas::gpu
