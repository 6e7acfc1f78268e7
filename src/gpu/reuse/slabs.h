// GPU memory for copies. Freeing a block waits for the whole GPU, so small copies share one, and a block whose copies
// have gone serves later ones.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "gpu/executor.h"

namespace gpublas::gpu {

struct Slab {
  SharedBlock block;
  Index taken = 0;
  // After a failure, when an upload to it may still be queued.
  std::atomic<bool> is_spoilt{false};
};

// Its bytes are not given out again for as long as it lasts.
struct Allotment {
  std::shared_ptr<Slab> slab;
  std::byte* data = nullptr;
};

// One thread at a time may use it.
class Slabs {
 public:
  // No slab if there is no room. With `is_alone` it gets a slab of just its size. The device must be entered.
  Allotment allot(DeviceState& state, Index bytes, bool is_alone);
  // On the executor's GPUs. Says whether there were any.
  bool release_empty(Executor& executor) noexcept;
  // Those of this GPU that are in another address space than the device.
  void forget_lost(const DeviceState& state);
  [[nodiscard]] std::size_t count() const { return slabs_.size(); }

 private:
  void release_empty(DeviceState& state);

  std::vector<std::shared_ptr<Slab>> slabs_;
};

}  // namespace gpublas::gpu
