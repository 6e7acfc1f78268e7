// One device's share of a call, as steps on its queues. Steps are written as if each ran to its end before the next
// began; the plan works out from their tiles which must wait for which. It may grow while it runs.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "core/call.h"
#include "gpu/device.h"

namespace gpublas::gpu {

// A matrix on the device, and the part of one of the plan's buffers that it occupies.
struct Tile {
  Matrix matrix;
  std::size_t buffer = 0;
  Region region;

  [[nodiscard]] Tile block(const Region& inner) const { return {matrix.block(inner), buffer, region.place(inner)}; }
};

// How many steps of each queue must be complete before a step begins.
using After = PerQueue<std::size_t>;

// The order of a transfer's chunks.
enum class Cutting : std::uint8_t { forwards, backwards, none };

struct TransferStep {
  Matrix on_cpu;
  Tile tile;
  Band band{};  // the elements of `on_cpu` that may be touched
  // `on_cpu` is pinned, and needs no staging. What a failed download leaves is unknown, so it must be one that the CPU
  // can redo.
  bool direct = false;
  // The tile is whole columns of a padded buffer, so its padding may travel too. One run is faster than many.
  bool owns_padding = false;
  // For downloads only:
  Region of_output{};
  Cutting cutting = Cutting::forwards;
  bool with_next = false;  // the caller's memory gets this step and the next, or neither

  After after{};
};

struct KernelStep {
  Call call;
  Repeat repeat;
  After after;
  std::optional<OwnKernel> own{};  // in place of the call
};

class Plan {
 public:
  // All of a new buffer. A tile with the default buffer is not tracked.
  Tile add_buffer(const Matrix& matrix);
  // All of a buffer, as a matrix of another shape.
  Tile reshape(std::size_t buffer, const Matrix& matrix);

  void upload(TransferStep step);
  // The tiles take the place of the call's matrices, apart from empty ones.
  void launch(Queue queue, Call call, const PerRole<Tile>& tiles, const Repeat& repeat = {});
  void launch(Queue queue, const OwnKernel& kernel, const Tile& read, const Tile& written);
  // Each element of the output is downloaded once, which lets the CPU take over after a failure.
  void download(TransferStep step);

  [[nodiscard]] const std::deque<TransferStep>& uploads() const { return uploads_; }
  [[nodiscard]] const std::deque<KernelStep>& kernels(Queue queue) const { return kernels_[ordinal(queue)]; }
  [[nodiscard]] const std::deque<TransferStep>& downloads() const { return downloads_; }

 private:
  struct Access {
    Region region;
    std::size_t step;
  };
  struct History {
    PerQueue<std::vector<Access>> reads, writes;
  };

  void access(const Tile& tile, bool writes, Queue queue, std::size_t step, After& after);

  std::vector<History> buffers_{1};
  std::deque<TransferStep> uploads_;
  PerQueue<std::deque<KernelStep>> kernels_;
  std::deque<TransferStep> downloads_;
};

}  // namespace gpublas::gpu
