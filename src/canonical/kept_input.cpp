#include "canonical/kept_input.h"

#include <new>
#include <utility>

#include "cpu/parallel.h"

namespace gpublas::canonical {
namespace {

Index bytes_to_keep(const Operand& operand) {
  return operand.is_read() && !operand.is_constant ? operand.matrix.bytes() : 0;
}

Index bytes_to_keep(const SolverFacts& facts) {
  Index bytes = 0;
  for (const Operand& operand : facts.operands) bytes += bytes_to_keep(operand);
  return bytes;
}

}  // namespace

// Visits the first and the end of the caller's bytes that the routine may change, and the first of their copy.
void KeptInput::for_each_column(auto visit) const {
  std::byte* next = memory_.data();
  for (const Operand& operand : facts_->operands) {
    if (bytes_to_keep(operand) == 0) continue;
    const Matrix& own = operand.matrix;
    const Matrix copy{std::exchange(next, next + own.bytes()), own.rows, own.cols, own.rows, own.element_size};
    const Band band = operand.is_written() ? operand.written : operand.read;
    cpu::parallel_ranges(own.cols, 1, cpu::threads_for_bytes(own.bytes()), [&](Range cols) {
      for (Index j = cols.begin; j < cols.end; ++j) {
        const Range rows = trim({{0, own.rows}, {j, j + 1}}, band).rows;
        visit(own.address(rows.begin, j), own.address(rows.end, j), copy.address(rows.begin, j));
      }
    });
  }
}

KeptInput::KeptInput(const SolverFacts& facts) : facts_(&facts), memory_(bytes_to_keep(facts)) {
  for_each_column(std::copy<std::byte*, std::byte*>);
}

std::optional<KeptInput> KeptInput::of(const SolverFacts& facts) noexcept {
  try {
    return KeptInput(facts);
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

void KeptInput::exchange() const noexcept { for_each_column(std::swap_ranges<std::byte*, std::byte*>); }

}  // namespace gpublas::canonical
