#pragma once

#include <cstddef>

#include "core/matrix.h"

namespace gpublas::gpu {

// Pinned memory, lent and returned in first-in, first-out order. It keeps turning from call to call: DMA into lines
// that a core read a moment ago, and still caches, runs at less than half speed.
class StagingRing {
 public:
  StagingRing() = default;
  StagingRing(std::byte* memory, Index bytes) : memory_(memory), size_(bytes) {}

  // Null if there is no room yet.
  std::byte* take(Index bytes) {
    bytes = round_up(bytes, kAlignment);
    const Index begin = taken_ % size_ + bytes <= size_ ? taken_ : round_up(taken_, size_);
    if (begin + bytes - returned_ > size_) return nullptr;
    taken_ = begin + bytes;
    return memory_ + begin % size_;
  }

  // Marks the end of all that has been taken, for give_back().
  [[nodiscard]] Index position() const { return taken_; }
  void give_back(Index position) { returned_ = position; }

 private:
  static constexpr Index kAlignment = 128;

  std::byte* memory_ = nullptr;
  Index size_ = 0;
  Index taken_ = 0;
  Index returned_ = 0;
};

}  // namespace gpublas::gpu
