#include "service/shared_blocks.h"

#include "core/backoff.h"

namespace gpublas::service {
namespace {

// A client's services follow one another, and the clock never goes back.
std::uint64_t new_id() {
  static constinit std::atomic<std::uint64_t> made{0};
  return Stopwatch().start().time_since_epoch().count() + ++made;
}

}  // namespace

SharedBlocks::SharedBlocks() : id_(new_id()) {}

void SharedBlocks::add(std::byte* memory, Index bytes) {
  const auto block = std::make_shared<Block>();
  block->memory = memory;
  block->bytes = bytes;
  const std::lock_guard guard(lock_);
  blocks_.emplace(memory, block);
  bytes_ += bytes;
}

SharedBlocks::Reference SharedBlocks::holding(const void* address) const {
  const std::lock_guard guard(lock_);
  const auto after = blocks_.upper_bound(static_cast<const std::byte*>(address));
  if (after == blocks_.begin()) return nullptr;
  const std::shared_ptr<Block>& block = std::prev(after)->second;
  return block->room_at(address) > 0 ? block : nullptr;
}

bool SharedBlocks::remove(std::byte* memory) {
  std::unique_lock guard(lock_);
  const auto entry = blocks_.extract(memory);
  guard.unlock();
  if (entry.empty()) return false;
  const std::shared_ptr<Block>& block = entry.mapped();
  block->is_released = true;
  for (Backoff backoff; block.use_count() > 1;) backoff.pause();
  bytes_ -= block->bytes;
  return true;
}

bool SharedBlocks::join() {
  const std::lock_guard guard(lock_);
  if (!is_closed_) ++channels_;
  return !is_closed_;
}

std::vector<std::byte*> SharedBlocks::leave() {
  const std::lock_guard guard(lock_);
  std::vector<std::byte*> left;
  is_closed_ = --channels_ == 0;
  if (!is_closed_) return left;
  for (const auto& [memory, block] : std::exchange(blocks_, {})) left.push_back(memory);
  bytes_ = 0;
  return left;
}

}  // namespace gpublas::service
