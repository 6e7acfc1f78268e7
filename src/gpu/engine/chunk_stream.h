// The transfers of one direction, cut into chunks that pass through pinned memory in order.
#pragma once

#include <deque>
#include <vector>

#include "core/worker_pool.h"
#include "gpu/engine/copy.h"
#include "gpu/engine/cut.h"
#include "gpu/engine/staging_ring.h"
#include "gpu/engine/timeline.h"
#include "gpu/plan/plan.h"

namespace gpublas::gpu {

// Where a block lies in the output, and who is to see it on its way there.
struct Inspection {
  ExceptionFinder* finder = nullptr;
  Region of_output{};
};

// A block copy that many threads share. A block that is in its place already is only inspected.
class SharedCopy final : public Work {
 public:
  void start(WorkerPool& pool, const Matrix& from, const Matrix& to, Band band, const Merge& merge,
             const Inspection& inspection = {});

 private:
  void run(Index piece) noexcept override;
  void copy(const Region& region) const noexcept;

  Matrix from_, to_;
  Band band_;
  Merge merge_;
  Inspection inspection_;
  Cut pieces_;
};

// One DMA transfer, and its copy to or from the caller's memory.
struct Chunk {
  SharedCopy copy;
  const TransferStep* step = nullptr;
  std::size_t step_number = 0;
  Index part = 0;
  Region region;  // of the step
  bool ends_step = false;
  Matrix pinned;  // for a direct transfer, the caller's memory
  Index ring_position = 0;
  Timeline::Ticket ticket = 0;

  [[nodiscard]] Matrix on_cpu() const { return step->on_cpu.block(region); }
  [[nodiscard]] Matrix on_device() const { return step->tile.matrix.block(region); }
  // What DMA moves of that, or of `pinned`.
  [[nodiscard]] Matrix with_padding(Matrix side) const {
    if (step->owns_padding && !step->direct && side.rows == step->on_cpu.rows && side.cols > 1) side.rows = side.ld;
    return side;
  }
  [[nodiscard]] Band band() const { return step->band.from(region); }
};

// Each chunk is opened (given pinned memory), goes through a first phase and a second, and is closed.
// For an upload the phases are the copy and then the DMA; for a download, the reverse.
class ChunkStream {
 public:
  ChunkStream(const std::deque<TransferStep>& steps, StagingRing& ring, Index chunk_bytes);
  ~ChunkStream() { ring_.give_back(ring_.position()); }
  ChunkStream(const ChunkStream&) = delete;
  ChunkStream& operator=(const ChunkStream&) = delete;

  // The step that open() would take from, or null at the end.
  [[nodiscard]] const TransferStep* next_step() const { return step_ < steps_.size() ? &steps_[step_] : nullptr; }
  // Null at the end, or while there is no room.
  Chunk* open();

  // The oldest chunk in each phase, or null.
  Chunk* in_first_phase(std::size_t skip = 0) { return promoted_ + skip < opened_ ? &at(promoted_ + skip) : nullptr; }
  Chunk* in_second_phase() { return closed_ < promoted_ ? &at(closed_) : nullptr; }
  void promote() { ++promoted_; }
  void close() { ring_.give_back(at(closed_++).ring_position); }

  [[nodiscard]] bool finished() const { return next_step() == nullptr && closed_ == opened_; }
  void finish_copies(WorkerPool& pool);

  // Visits, in order, each of the first `steps` steps, or each region of it, that has not reached the second phase.
  template <class Visit>
  void for_each_unpromoted(std::size_t steps, Visit visit) {
    const Chunk* oldest = in_first_phase();
    std::size_t number = oldest != nullptr ? oldest->step_number : step_;
    if (const Index first = oldest != nullptr ? oldest->part : part_; first > 0) {
      const TransferStep& begun = steps_[number++];
      const Cut cut = cut_of(begun);
      for (Index part = first; part < cut.size(); ++part) visit(begun, cut[part]);
    }
    for (; number < steps; ++number) visit(steps_[number], steps_[number].on_cpu.whole());
  }

 private:
  Chunk& at(std::size_t number) { return chunks_[number % chunks_.size()]; }
  [[nodiscard]] Cut cut_of(const TransferStep& step) const;

  const std::deque<TransferStep>& steps_;
  StagingRing& ring_;
  Index chunk_bytes_;
  std::size_t step_ = 0;
  Index part_ = 0;
  std::vector<Chunk> chunks_;  // on the heap: callers' stacks may be small
  std::size_t opened_ = 0, promoted_ = 0, closed_ = 0;
};

}  // namespace gpublas::gpu
