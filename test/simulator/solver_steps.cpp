#include "simulator/solver_steps.h"

#include <dlfcn.h>

#include <cmath>
#include <cstdlib>
#include <memory>

#include "host/fortran_call.h"
#include "simulator/program_memory.h"

namespace gpublas::simulator {
namespace {

// All ones is a NaN in every precision.
void spoil(std::byte* first, Index bytes) { std::fill_n(first, bytes, std::byte{0xFF}); }

void spoil_other_triangle(const Operand& operand) {
  const Matrix& matrix = operand.matrix;
  for (Index col = 0; col < matrix.cols; ++col) {
    const Range other = operand.read.highest == 0 ? Range{col + 1, matrix.rows} : Range{0, col};
    spoil(matrix.address(other.begin, col), other.size() * matrix.element_size);
  }
}

// cuSOLVER's getrf, and any iteration, may never end on these.
bool is_tame(const Operand& operand, Precision precision, bool has_pivots) {
  return with_type(precision, [&]<class T>(T) {
    for (Index col = 0; col < operand.matrix.cols; ++col) {
      const Range rows = trim({{0, operand.matrix.rows}, {col, col + 1}}, operand.read).rows;
      for (Index row = rows.begin; row < rows.end; ++row) {
        const auto size = std::abs(operand.matrix.at<T>(row, col));
        if (!std::isfinite(size) || (has_pivots && row == col && !std::isnormal(size))) return false;
      }
    }
    return true;
  });
}

}  // namespace

Index scratch_bytes_of(const SolverCall& step) {
  const Matrix first = step.facts().operands.begin()->matrix;
  return (3 * first.cols + 1) * first.element_size;
}

void run_step(SolverCall step, const Matrix& scratch) {
  static void* const kLibrary = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  const SolverFacts facts = step.facts();
  require(facts.first_bad == 0 && scratch.rows >= scratch_bytes_of(step), "cuSOLVER would refuse this call");
  spoil(scratch.data, scratch.rows);
  const Operand& first = *facts.operands.begin();
  if (is_among(step.routine, {Routine::syevd, Routine::geev}))
    require(is_tame(first, step.precision, false), "cuSOLVER might never return");

  // Not from operator new, which tests make fail: a kernel on a GPU takes none of the host's memory.
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::array<std::unique_ptr<void, Free>, kMostScratch> memory;
  for (std::size_t i = 0; const Scratch& each : facts.scratch) {
    const Index length = static_cast<Index>(each.least) + 1;
    memory[i].reset(std::calloc(length, size_of(each.element, step.precision, step.naming)));
    step.arguments[each.position].address = memory[i++].get();
    if (step.parameters()[each.position + 1].kind == Parameter::Kind::length)
      step.arguments[each.position + 1].value = length;
  }
  host::call_fortran(dlsym(kLibrary, host::fortran_symbol(step.routine, step.precision).data()), step);

  if (step.routine == Routine::getrf) require(is_tame(first, step.precision, true), "cuSOLVER might never return");
  if (step.routine == Routine::potrf || (step.routine == Routine::syevd && !first.is_written()))
    spoil_other_triangle(first);
}

}  // namespace gpublas::simulator
