// A call as steps on device queues. A planner writes the steps as if each ran to its end before the next began; the
// plan works out from their tiles which must wait for which.
#pragma once

#include <vector>

#include "core/call.h"
#include "gpu/device.h"

namespace gpublas::gpu {

// A region of one of the plan's device matrices.
struct Tile {
  std::size_t buffer = 0;
  Region region;

  [[nodiscard]] Tile block(const Region& inner) const { return {buffer, region.place(inner)}; }
};

// How many steps of each queue must be complete before a step begins.
using After = PerQueue<std::size_t>;

struct TransferStep {
  Matrix host;
  Tile tile;
  Region of_output;  // downloads only
  After after;
};

struct KernelStep {
  Call call;  // its matrices are set from the tiles at launch
  Tile a, b, c;
  After after;
};

class Plan {
 public:
  // Downloads do output = tile + keep * output, so the old output never has to go up.
  Plan(const Matrix& output, Precision precision, const Scalar& keep)
      : output_(output), precision_(precision), keep_(keep) {}

  // Device memory that reserve() takes for this shape.
  static Index footprint(Index rows, Index cols, Index element_size);

  Tile reserve(Index rows, Index cols, Index element_size);
  void upload(const Matrix& host, const Tile& tile);
  // An operand that the routine lacks is an empty Tile.
  void launch(Queue queue, const Call& call, const Tile& a, const Tile& b, const Tile& c);
  // Each element of the output is downloaded once, which lets the CPU take over after a failure.
  void download(const Tile& tile, const Region& of_output);

  [[nodiscard]] const std::vector<TransferStep>& uploads() const { return uploads_; }
  [[nodiscard]] const std::vector<KernelStep>& kernels(Queue queue) const { return kernels_[ordinal(queue)]; }
  [[nodiscard]] const std::vector<TransferStep>& downloads() const { return downloads_; }

  [[nodiscard]] const Matrix& output() const { return output_; }
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] const Scalar& keep() const { return keep_; }
  [[nodiscard]] Index device_bytes() const { return device_bytes_; }
  [[nodiscard]] Index bytes_up() const { return bytes_up_; }
  [[nodiscard]] Index bytes_down() const { return output_.bytes(); }

  // Where a tile lies when the plan's device memory begins at `base`.
  [[nodiscard]] Matrix locate(const Tile& tile, std::byte* base) const;

 private:
  struct Access {
    Region region;
    std::size_t step;
  };
  struct Buffer {
    Index offset, ld, element_size;
    PerQueue<std::vector<Access>> reads, writes;
  };

  void access(const Tile& tile, bool writes, Queue queue, std::size_t step, After& after);

  Matrix output_;
  Precision precision_;
  Scalar keep_;
  std::vector<Buffer> buffers_;
  std::vector<TransferStep> uploads_;
  PerQueue<std::vector<KernelStep>> kernels_;
  std::vector<TransferStep> downloads_;
  Index device_bytes_ = 0;
  Index bytes_up_ = 0;
};

// Equal device matrices, taken in turn, so that one is filled while another is used.
class Slots {
 public:
  Slots(Plan& plan, Index count, Index rows, Index cols, Index element_size);
  Tile next(Index rows, Index cols);

 private:
  std::vector<Tile> tiles_;
  std::size_t taken_ = 0;
};

}  // namespace gpublas::gpu
