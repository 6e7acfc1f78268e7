#include "solvers/task.h"

#include "gpu/device.h"

namespace gpublas::solvers {
namespace {

double bytes_in(const Matrix& matrix, Band band) {
  if (band.is_empty()) return 0;
  const auto rows = static_cast<double>(matrix.rows), cols = static_cast<double>(matrix.cols);
  const double left_out = band.surrounds(matrix.whole()) ? 0 : std::min(rows, cols) * std::min(rows, cols) / 2;
  return (rows * cols - left_out) * static_cast<double>(matrix.element_size);
}

}  // namespace

Task::Task(const SolverCall& solver_call) : call(solver_call), facts(call.facts()) {
  for (const Operand& operand : facts.operands) add(operand, gpu::Memory::pageable);
}

void Task::examine(const std::function<bool(const Operand&, gpu::Memory)>& has_copy) {
  memories.reset();
  traffic = {};
  touched_bytes = device_bytes = 0;
  for (const Operand& operand : facts.operands) {
    if (operand.matrix.bytes() == 0) continue;
    const gpu::Memory memory = gpu::locate(operand.matrix.data).memory;
    const bool is_cached =
        operand.is_constant && operand.is_read() && memory <= gpu::Memory::pinned && has_copy(operand, memory);
    add(operand, is_cached ? gpu::Memory::cached : memory);
  }
}

void Task::add(const Operand& operand, gpu::Memory memory) {
  const double up = bytes_in(operand.matrix, operand.read), down = bytes_in(operand.matrix, operand.written);
  memories.set(ordinal(memory));
  touched_bytes += std::max(up, down);
  if (memory == gpu::Memory::cached) return;
  device_bytes += bytes_in(operand.matrix, {});
  traffic.up += up;
  traffic.down += down;
  traffic.staged += memory == gpu::Memory::pinned ? 0 : up + down;
}

// A factorisation in the program's own GPU memory could not leave its input intact when it fails. cuSOLVER counts
// elements, those of its workspaces too, in 32 bits.
bool has_gpu_path(const Task& task) {
  constexpr Index kMostLines = 1 << 21;
  // R's solvers name no row by a Peak, and its designs may have millions.
  const Index most_rows = is_linpack(task.call.routine) ? INT32_MAX : kMostLines;
  const bool is_packed = task.call.position_of("uplo") >= 0 && task.call.position_of("lda") < 0;
  // A packed matrix becomes a square one.
  const Index least_cols = is_packed ? task.call.integer(task.call.position_of("n")) : 0;
  const auto fits = [=](const Operand& operand) {
    const Index rows = operand.matrix.rows, cols = std::max(operand.matrix.cols, least_cols);
    return rows <= most_rows && cols <= kMostLines / 2 &&
           gpu::padded(nullptr, rows, cols, sizeof(float)).ld * cols <= INT32_MAX;
  };
  return !task.shares_gpu_memory() && std::ranges::all_of(task.facts.operands, fits);
}

// Such decisions show in an integer or a real output, or are made in a step.
bool is_continuous(const Task& task) {
  using enum Routine;
  const auto is_decision = [](const Operand& each) { return !each.is_constant && each.element != Element::number; };
  return std::ranges::none_of(task.facts.operands, is_decision) &&
         std::ranges::all_of(describe(task.call.routine).steps, [](Routine step) {
           return is_among(step, {getrs, potrs, geqrf});
         });
}

}  // namespace gpublas::solvers
