// The GPU memory that all of one client's channels on a GPU may use. Any thread may use it.
#pragma once

#include <atomic>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "gpu/profile.h"

namespace gpublas::service {

// The bytes from this address to the end of a block; 0 outside it.
inline Index room_in(const std::byte* block, Index bytes, const void* address) {
  const std::uintptr_t offset = std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(block);
  return std::cmp_less(offset, bytes) ? bytes - static_cast<Index>(offset) : 0;
}

class SharedBlocks {
 public:
  // A channel holds one for as long as it may have queued work that was checked against the block.
  struct Block {
    std::byte* memory = nullptr;
    Index bytes = 0;
    std::atomic<bool> is_released{false};

    [[nodiscard]] Index room_at(const void* address) const { return room_in(memory, bytes, address); }
  };
  using Reference = std::shared_ptr<const Block>;

  SharedBlocks();

  // No other client's, or earlier service's, is the same.
  [[nodiscard]] gpu::AddressSpace address_space() const { return {id_, true}; }
  [[nodiscard]] Index bytes() const { return bytes_; }

  void add(std::byte* memory, Index bytes);
  // Null outside any.
  [[nodiscard]] Reference holding(const void* address) const;
  // Returns once no channel holds it, so the caller must not. False unless a block begins there.
  bool remove(std::byte* memory);

  // False once the last channel has left.
  bool join();
  // The last channel gets the blocks to free.
  std::vector<std::byte*> leave();

 private:
  const std::uint64_t id_;
  mutable std::mutex lock_;
  std::map<std::byte*, std::shared_ptr<Block>, std::less<>> blocks_;
  std::atomic<Index> bytes_{0};
  int channels_ = 0;
  bool is_closed_ = false;
};

}  // namespace gpublas::service
