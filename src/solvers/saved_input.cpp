#include "solvers/saved_input.h"

#include <utility>

#include "gpu/engine/copy.h"
#include "gpu/engine/cut.h"
#include "os/machine.h"

namespace gpublas::solvers {
namespace {

// Pieces enough for every thread, but no more than the pool's queue holds.
Index piece_bytes(const Matrix& matrix, const gpu::Grain& grain) {
  return std::max(grain.chunk_bytes / 16, matrix.bytes() / 256);
}

Index aligned_bytes(const Matrix& matrix) { return round_up(matrix.bytes(), os::kCacheLine); }

}  // namespace

SavedInput::SavedInput(const gpu::Loan& loan, const SolverFacts& facts) : pool_(loan.pool) {
  const gpu::Grain& grain = loan.state.grain();
  Index bytes = 0;
  for (const Operand& operand : facts.operands) {
    if (!operand.is_read() || !operand.is_written()) continue;
    OfOperand& saved = operands_.emplace_back();
    saved.position = operand.position;
    for_each_stair(operand.matrix.whole(), operand.read, grain.tile_edge, [&](const Region& stair) {
      const gpu::Cut cut(operand.matrix.block(stair), piece_bytes(operand.matrix, grain));
      for (Index i = 0; i < cut.size(); ++i) {
        const Region region = stair.place(cut[i]);
        const Matrix original = operand.matrix.block(region);
        saved.pieces.push_back({original, {}, operand.read.from(region)});
        bytes += aligned_bytes(original);
      }
    });
  }
  if (ExtraMemory::is_plentiful(bytes)) {
    kept_ = {loan.state.cpu_memory(bytes), static_cast<std::size_t>(bytes)};
  } else if (bytes > 0) {
    scarce_.emplace(bytes);
  }
  std::byte* next = scarce_ ? scarce_->data() : kept_.data();
  for (OfOperand& saved : operands_) {
    for (auto& [original, copy, band] : saved.pieces) {
      copy = {next, original.rows, original.cols, original.rows, original.element_size};
      next += aligned_bytes(original);
    }
  }
}

// The program may need this memory as soon as the call returns, so the kernel is allowed to reclaim it. That takes a
// tenth of a fast solver's time, so a negligible amount is simply kept.
SavedInput::~SavedInput() {
  finish();
  if (!ExtraMemory::is_negligible(kept_.size())) os::free_lazily(kept_.data(), kept_.size());
}

void SavedInput::start(const Operand& operand) noexcept {
  for (OfOperand& saved : operands_) {
    if (saved.position != operand.position || std::exchange(saved.is_started, true)) continue;
    // One piece is copied before a thread could wake.
    if (saved.pieces.size() == 1) {
      saved.run(0);
    } else {
      pool_.submit(saved, std::ssize(saved.pieces));
    }
  }
}

void SavedInput::finish() noexcept {
  for (const OfOperand& saved : operands_) pool_.finish(saved);
}

void SavedInput::restore() noexcept {
  for (const OfOperand& saved : operands_) {
    for (const auto& [original, copy, band] : saved.pieces) {
      if (saved.is_started) gpu::copy_block(copy, original, band, {});
    }
  }
}

void SavedInput::OfOperand::run(Index piece) noexcept {
  const auto& [original, copy, band] = pieces[piece];
  gpu::copy_block(original, copy, band, {});
}

}  // namespace gpublas::solvers
