#include "gpu/plan/plan.h"

#include <algorithm>

namespace gpublas::gpu {

Tile Plan::add_buffer(const Matrix& matrix) {
  buffers_.emplace_back();
  return {matrix, buffers_.size() - 1, matrix.whole()};
}

// Regions of the old shape mean nothing in the new one, so each earlier access counts as one of the whole buffer.
Tile Plan::reshape(std::size_t buffer, const Matrix& matrix) {
  for (PerQueue<std::vector<Access>>* kind : {&buffers_[buffer].reads, &buffers_[buffer].writes}) {
    for (std::vector<Access>& earlier : *kind) {
      if (!earlier.empty()) earlier = {{matrix.whole(), earlier.back().step}};
    }
  }
  return {matrix, buffer, matrix.whole()};
}

void Plan::upload(TransferStep step) {
  access(step.tile, true, Queue::upload, uploads_.size(), step.after);
  uploads_.push_back(step);
}

void Plan::launch(Queue queue, Call call, const PerRole<Tile>& tiles, const Repeat& repeat) {
  std::deque<KernelStep>& steps = kernels_[ordinal(queue)];
  After after{};
  for (const Role role : kRoles) {
    if (tiles[role].region.area() == 0) continue;
    call[role] = tiles[role].matrix;
    access(tiles[role], call.writes(role), queue, steps.size(), after);
  }
  steps.push_back({call, repeat, after});
}

void Plan::launch(Queue queue, const OwnKernel& kernel, const Tile& read, const Tile& written) {
  std::deque<KernelStep>& steps = kernels_[ordinal(queue)];
  After after{};
  access(read, false, queue, steps.size(), after);
  access(written, true, queue, steps.size(), after);
  steps.push_back({{}, {}, after, kernel});
}

void Plan::download(TransferStep step) {
  access(step.tile, false, Queue::download, downloads_.size(), step.after);
  downloads_.push_back(step);
}

// Queues run in order, so only the latest conflicting step of each other queue matters.
void Plan::access(const Tile& tile, bool writes, Queue queue, std::size_t step, After& after) {
  if (tile.buffer == 0) return;
  History& history = buffers_[tile.buffer];
  const auto follow = [&](const std::vector<Access>& earlier, std::size_t& steps) {
    const auto latest = std::find_if(earlier.rbegin(), earlier.rend(),
                                     [&](const Access& other) { return other.region.overlaps(tile.region); });
    if (latest != earlier.rend()) steps = std::max(steps, latest->step + 1);
  };
  for (const Queue other : kQueues) {
    if (other == queue) continue;
    follow(history.writes[ordinal(other)], after[ordinal(other)]);
    if (writes) follow(history.reads[ordinal(other)], after[ordinal(other)]);
  }
  (writes ? history.writes : history.reads)[ordinal(queue)].push_back({tile.region, step});
}

}  // namespace gpublas::gpu
