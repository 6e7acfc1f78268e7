#include "gpu/engine/chunk_stream.h"

#include <algorithm>

#include "gpu/engine/copy.h"

namespace gpublas::gpu {

void SharedCopy::start(WorkerPool& pool, const Matrix& from, const Matrix& to, Precision precision,
                       const Scalar& keep) {
  // Enough pieces for all threads to work on the oldest chunk, unless they would be too small to repay the queue.
  constexpr Index kPieces = 16;
  constexpr Index kLeastPieceBytes = 32 << 10;
  from_ = from;
  to_ = to;
  precision_ = precision;
  keep_ = keep;
  pieces_ = Cut(from, std::max(ceil_div(from.bytes(), kPieces), kLeastPieceBytes));
  pool.submit(*this, pieces_.size());
}

void SharedCopy::run(Index piece) noexcept {
  const Region region = pieces_[piece];
  copy_block(from_.block(region), to_.block(region), precision_, keep_);
}

ChunkStream::ChunkStream(const std::vector<TransferStep>& steps, StagingRing& ring, Index chunk_bytes)
    : steps_(steps), ring_(ring), chunk_bytes_(chunk_bytes), chunks_(kEventsPerQueue) {
  begin_step(0);
}

Chunk* ChunkStream::open() {
  const TransferStep* step = next_step();
  if (step == nullptr || opened_ - closed_ == chunks_.size()) return nullptr;
  const Region region = cut_[part_];
  const Matrix host = step->host.block(region);
  std::byte* memory = ring_.take(host.bytes());
  if (memory == nullptr) return nullptr;

  Chunk& chunk = at(opened_++);
  chunk.step = step;
  chunk.region = region;
  chunk.ends_step = ++part_ == cut_.size();
  chunk.pinned = {memory, host.rows, host.cols, host.rows, host.element_size};
  chunk.ring_position = ring_.position();
  if (chunk.ends_step) begin_step(step_ + 1);
  return &chunk;
}

void ChunkStream::finish_copies(WorkerPool& pool) {
  for (const Chunk& chunk : chunks_) pool.finish(chunk.copy);
}

std::pair<std::size_t, Region> ChunkStream::frontier() {
  if (const Chunk* chunk = in_first_stage()) return {chunk->step - steps_.data(), chunk->region};
  return {step_, next_step() != nullptr ? cut_[part_] : Region()};
}

void ChunkStream::begin_step(std::size_t step) {
  step_ = step;
  part_ = 0;
  if (next_step() != nullptr) cut_ = Cut(steps_[step].host, chunk_bytes_);
}

}  // namespace gpublas::gpu
