#include "gpu/planners/plan.h"

#include <algorithm>

namespace gpublas::gpu {
namespace {

// cuBLAS's fastest kernels need aligned columns. Short ones stay packed, as padding would multiply their size.
constexpr Index kAlignment = 128;
constexpr Index kShortestPaddedColumn = 4 * kAlignment;

Index leading_dimension(Index rows, Index element_size) {
  return rows * element_size < kShortestPaddedColumn ? rows : round_up(rows, kAlignment / element_size);
}

}  // namespace

Index Plan::footprint(Index rows, Index cols, Index element_size) {
  return round_up(leading_dimension(rows, element_size) * cols * element_size, kAlignment);
}

Tile Plan::reserve(Index rows, Index cols, Index element_size) {
  buffers_.push_back({device_bytes_, leading_dimension(rows, element_size), element_size, {}, {}});
  device_bytes_ += footprint(rows, cols, element_size);
  return {buffers_.size() - 1, {{0, rows}, {0, cols}}};
}

void Plan::upload(const Matrix& host, const Tile& tile) {
  After after{};
  access(tile, true, Queue::upload, uploads_.size(), after);
  uploads_.push_back({host, tile, {}, after});
  bytes_up_ += host.bytes();
}

void Plan::launch(Queue queue, const Call& call, const Tile& a, const Tile& b, const Tile& c) {
  std::vector<KernelStep>& steps = kernels_[ordinal(queue)];
  After after{};
  access(a, false, queue, steps.size(), after);
  access(b, false, queue, steps.size(), after);
  access(c, true, queue, steps.size(), after);
  steps.push_back({call, a, b, c, after});
}

void Plan::download(const Tile& tile, const Region& of_output) {
  After after{};
  access(tile, false, Queue::download, downloads_.size(), after);
  downloads_.push_back({output_.block(of_output), tile, of_output, after});
}

Matrix Plan::locate(const Tile& tile, std::byte* base) const {
  const Buffer& buffer = buffers_[tile.buffer];
  return Matrix{base + buffer.offset, 0, 0, buffer.ld, buffer.element_size}.block(tile.region);
}

// Queues run in order, so only the latest conflicting step of each other queue matters.
void Plan::access(const Tile& tile, bool writes, Queue queue, std::size_t step, After& after) {
  if (tile.region.area() == 0) return;
  Buffer& buffer = buffers_[tile.buffer];
  const auto follow = [&](const std::vector<Access>& earlier, std::size_t& steps) {
    const auto latest = std::find_if(earlier.rbegin(), earlier.rend(),
                                     [&](const Access& other) { return other.region.overlaps(tile.region); });
    if (latest != earlier.rend()) steps = std::max(steps, latest->step + 1);
  };
  for (const Queue other : kQueues) {
    if (other == queue) continue;
    follow(buffer.writes[ordinal(other)], after[ordinal(other)]);
    if (writes) follow(buffer.reads[ordinal(other)], after[ordinal(other)]);
  }
  (writes ? buffer.writes : buffer.reads)[ordinal(queue)].push_back({tile.region, step});
}

Slots::Slots(Plan& plan, Index count, Index rows, Index cols, Index element_size) {
  for (Index i = 0; i < count; ++i) tiles_.push_back(plan.reserve(rows, cols, element_size));
}

Tile Slots::next(Index rows, Index cols) { return tiles_[taken_++ % tiles_.size()].block({{0, rows}, {0, cols}}); }

}  // namespace gpublas::gpu
