#include "gpu/engine/chunk_stream.h"

#include <algorithm>

#include "gpu/exceptions/exception_finder.h"
#include "gpu/plan/layout.h"

namespace gpublas::gpu {

void SharedCopy::start(WorkerPool& pool, const Matrix& from, const Matrix& to, Band band, const Merge& merge,
                       const Inspection& inspection) {
  // Less than this is copied before a sleeping thread could wake.
  constexpr Index kLeastSharedBytes = 128 << 10;
  // Enough pieces for all threads to work on the oldest chunk, unless they would be too small to repay the queue.
  constexpr Index kPieces = 16;
  constexpr Index kLeastPieceBytes = 32 << 10;
  from_ = from;
  to_ = to;
  band_ = band;
  merge_ = merge;
  inspection_ = inspection;
  if (from.bytes() <= kLeastSharedBytes && pool.is_asleep()) return copy(from.whole());
  pieces_ = Cut(from, std::max(ceil_div(from.bytes(), kPieces), kLeastPieceBytes));
  pool.submit(*this, pieces_.size());
}

void SharedCopy::run(Index piece) noexcept { copy(pieces_[piece]); }

void SharedCopy::copy(const Region& region) const noexcept {
  const Matrix from = from_.block(region), to = to_.block(region);
  const Band band = band_.from(region);
  ExceptionFinder* finder = inspection_.finder;
  const auto move = [&] { return from.data != to.data && copy_block(from, to, band, merge_); };
  const auto inspect = [&] { finder->inspect(from, to, band, inspection_.of_output.place(region)); };
  if (finder == nullptr) {
    move();
  } else if (merge_.tests_numbers) {
    if (!move()) inspect();
  } else {
    inspect();
    finder->run_noting_flags(move);
  }
}

ChunkStream::ChunkStream(const std::deque<TransferStep>& steps, StagingRing& ring, Index chunk_bytes)
    : steps_(steps), ring_(ring), chunk_bytes_(chunk_bytes), chunks_(kEventsPerQueue) {}

Chunk* ChunkStream::open() {
  const TransferStep* step = next_step();
  if (step == nullptr || opened_ - closed_ == chunks_.size()) return nullptr;
  const Cut cut = cut_of(*step);
  const Region region = cut[part_];
  Matrix pinned = step->on_cpu.block(region);
  if (!step->direct) {
    // DMA is slower where columns begin at odd addresses.
    const bool is_flat = step->tile.matrix.block(region).contiguous();
    pinned.ld = is_flat ? pinned.rows : padded(nullptr, pinned.rows, pinned.cols, pinned.element_size).ld;
    pinned.data = ring_.take(pinned.ld * pinned.cols * pinned.element_size);
    if (pinned.data == nullptr) return nullptr;
  }

  Chunk& chunk = at(opened_++);
  chunk.step = step;
  chunk.step_number = step_;
  chunk.part = part_;
  chunk.region = region;
  chunk.pinned = pinned;
  chunk.ring_position = ring_.position();
  chunk.ends_step = ++part_ == cut.size();
  if (chunk.ends_step) {
    ++step_;
    part_ = 0;
  }
  return &chunk;
}

void ChunkStream::finish_copies(WorkerPool& pool) {
  for (const Chunk& chunk : chunks_) pool.finish(chunk.copy);
}

Cut ChunkStream::cut_of(const TransferStep& step) const {
  return {step.on_cpu, step.cutting == Cutting::none ? step.on_cpu.bytes() : chunk_bytes_,
          step.cutting == Cutting::backwards};
}

}  // namespace gpublas::gpu
