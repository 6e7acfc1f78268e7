// The transfers of one direction, cut into chunks that pass through pinned memory in order.
#pragma once

#include <utility>
#include <vector>

#include "core/worker_pool.h"
#include "gpu/engine/cut.h"
#include "gpu/engine/staging_ring.h"
#include "gpu/engine/timeline.h"
#include "gpu/planners/plan.h"

namespace gpublas::gpu {

// A block copy that many threads share.
class SharedCopy final : public Work {
 public:
  void start(WorkerPool& pool, const Matrix& from, const Matrix& to, Precision precision, const Scalar& keep);

 private:
  void run(Index piece) noexcept override;

  Matrix from_, to_;
  Precision precision_{};
  Scalar keep_;
  Cut pieces_;
};

// One DMA transfer, and its copy to or from the caller's memory.
struct Chunk {
  SharedCopy copy;
  const TransferStep* step = nullptr;
  Region region;  // of the step
  bool ends_step = false;
  Matrix pinned;
  Index ring_position = 0;
  Timeline::Ticket ticket = 0;

  [[nodiscard]] Matrix host() const { return step->host.block(region); }
  [[nodiscard]] Tile tile() const { return step->tile.block(region); }
};

// Each chunk is opened (given pinned memory), goes through a first stage and a second, and is closed.
// For an upload the stages are the copy and then the DMA; for a download, the reverse.
class ChunkStream {
 public:
  ChunkStream(const std::vector<TransferStep>& steps, StagingRing& ring, Index chunk_bytes);
  ~ChunkStream() { ring_.give_back(ring_.position()); }
  ChunkStream(const ChunkStream&) = delete;
  ChunkStream& operator=(const ChunkStream&) = delete;

  // The step that open() would take from, or null at the end.
  [[nodiscard]] const TransferStep* next_step() const { return step_ < steps_.size() ? &steps_[step_] : nullptr; }
  // Null at the end, or while there is no room.
  Chunk* open();

  // The oldest chunk in each stage, or null.
  Chunk* in_first_stage() { return promoted_ < opened_ ? &at(promoted_) : nullptr; }
  Chunk* in_second_stage() { return closed_ < promoted_ ? &at(closed_) : nullptr; }
  void promote() { ++promoted_; }
  void close() { ring_.give_back(at(closed_++).ring_position); }

  [[nodiscard]] bool finished() const { return next_step() == nullptr && closed_ == opened_; }
  void finish_copies(WorkerPool& pool);

  // The first chunk that has not reached the second stage: its step's number, and its region of that step.
  std::pair<std::size_t, Region> frontier();

 private:
  Chunk& at(std::size_t number) { return chunks_[number % chunks_.size()]; }
  void begin_step(std::size_t step);

  const std::vector<TransferStep>& steps_;
  StagingRing& ring_;
  Index chunk_bytes_;
  std::size_t step_ = 0;
  Cut cut_;
  Index part_ = 0;
  std::vector<Chunk> chunks_;  // on the heap: callers' stacks may be small
  std::size_t opened_ = 0, promoted_ = 0, closed_ = 0;
};

}  // namespace gpublas::gpu
