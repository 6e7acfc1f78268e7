// The service's checks of a client's commands. One that passes reaches only that client's own memory.
#pragma once

#include <map>
#include <span>

#include "service/protocol.h"
#include "service/shared_blocks.h"

namespace gpublas::service {

struct Malformed : gpu::DeviceError {
  explicit Malformed(const char* what) : DeviceError("a malformed command", what) {}
};

// A channel's own blocks of GPU memory, and those that it shares with its client's other channels.
class Allocations {
 public:
  void add(std::byte* memory, Index bytes) { blocks_.emplace(memory, bytes); }
  // Returns its size. Throws Malformed unless a block begins there.
  Index remove(std::byte* memory);
  // The bytes from this address to the end of its block; 0 outside any. A shared block is borrowed from then on.
  [[nodiscard]] Index room_at(const void* address) const;
  [[nodiscard]] const auto& blocks() const { return blocks_; }

  void share(const SharedBlocks& shared) { shared_ = &shared; }
  [[nodiscard]] bool has_borrowed() const { return !borrowed_.empty(); }
  // Whether another channel waits to release one of those.
  [[nodiscard]] bool is_asked_to_return() const;
  // Only once all queued work is complete.
  void return_borrowed() { borrowed_.clear(); }

 private:
  const SharedBlocks* shared_ = nullptr;
  mutable std::vector<SharedBlocks::Reference> borrowed_;
  std::map<std::byte*, Index, std::less<>> blocks_;
};

// These throw Malformed, or give the arguments for the device. They read the shared slot once, so that a client cannot
// change what has been checked.
Command read_command(const Slot& slot);
gpu::Queue valid(gpu::Queue queue);
gpu::Event valid(commands::Event event);
// The side in pinned memory.
Matrix valid(const commands::Transfer& transfer, const Allocations& memory, std::span<std::byte> staging);
// It refers to the command.
Call valid(const commands::Multiply& command, const Allocations& memory);
SolverCall valid(const commands::Step& step, const Allocations& memory);
void require_scratch(const Matrix& scratch, std::optional<Index> needed, const Allocations& memory);
gpu::OwnKernel valid(const commands::RunKernel& command, const Allocations& memory);

}  // namespace gpublas::service
