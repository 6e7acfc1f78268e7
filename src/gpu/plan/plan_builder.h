// Turns pieces into one device's steps: finds each block where it lies, or makes room for it and sends it.
#pragma once

#include <vector>

#include "gpu/plan/layout.h"
#include "gpu/plan/pieces.h"
#include "gpu/plan/plan.h"

namespace gpublas::gpu {

class PlanBuilder {
 public:
  // `resident` gives the addresses that the resident operands have on this device.
  PlanBuilder(const Task& task, const Layout& layout, const Grain& grain, std::byte* memory,
              const PerRole<std::byte*>& resident);

  // Jobs alternate between the compute queues.
  [[nodiscard]] Queue queue() const { return queue_; }
  void end_job() { queue_ = queue_ == Queue::compute ? Queue::second_compute : Queue::compute; }

  // Makes room for a block of the output. The next three work within it.
  void open_output(const Region& block);
  void load_output(const Region& region);
  void launch(const Piece& piece);
  void store_output(const Region& region, Cutting cutting = Cutting::forwards);

  // launch() does this for each block of its piece.
  Tile fetch(const Block& block);

  // For a batch, whose matrices are not blocks of the task's.
  [[nodiscard]] Matrix resident(Role role, const Matrix& on_cpu) const;
  Tile take_slot(Role role, Index rows, Index cols);
  Tile fetch_into_slot(Role role, const Matrix& on_cpu, const Region& region);
  [[nodiscard]] TransferStep transfer(Role role, const Matrix& on_cpu, const Tile& tile) const;

  [[nodiscard]] Plan& plan() { return plan_; }

 private:
  struct Slot {
    Tile tile;
    const std::byte* source = nullptr;  // the matrix of which it holds a region
    Region held{};
  };
  struct Operand {
    OperandSpace::Kind kind{};
    std::byte* resident = nullptr;
    std::vector<Slot> slots;     // the least recently used comes first
    std::vector<Region> absent;  // of a whole operand
  };

  void upload(Role role, const Matrix& on_cpu, const Region& region, const Tile& tile);
  template <class Visit>
  void for_each_transfer(Role role, const Matrix& on_cpu, const Region& region, const Tile& tile, Visit visit) const;

  const Task& task_;
  Grain grain_;
  Plan plan_;
  Queue queue_ = Queue::compute;
  PerRole<Operand> operands_;
  Region open_block_;
  Tile open_tile_;
};

}  // namespace gpublas::gpu
