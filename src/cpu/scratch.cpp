#include "cpu/scratch.h"

#include <array>
#include <atomic>

#include "os/machine.h"

namespace gpublas::cpu {
namespace {

struct alignas(64) Shelf {
  std::atomic<void*> memory;
};

// Not thread-local storage, which is gone by the time a static destructor calls us.
constinit std::array<Shelf, 256> shelves{};
// Where this thread left its last block, which its cache may still hold.
constinit thread_local std::size_t own_shelf = 0;

}  // namespace

Scratch::Scratch() {
  for (std::size_t i = 0; i < shelves.size(); ++i) {
    const std::size_t shelf = (own_shelf + i) % shelves.size();
    std::atomic<void*>& stock = shelves[shelf].memory;
    if (stock.load(std::memory_order_relaxed) == nullptr) continue;
    memory_ = stock.exchange(nullptr, std::memory_order_acquire);
    if (memory_ == nullptr) continue;
    own_shelf = shelf;
    return;
  }
  // Huge pages spread a packed block evenly over the cache's sets, and spare the TLB.
  memory_ = os::allocate_pages(kBytes);
  static constinit std::atomic<std::size_t> allocated{0};
  own_shelf = allocated++ % shelves.size();
}

Scratch::~Scratch() {
  if (memory_ == nullptr) return;
  for (std::size_t i = 0; i < shelves.size(); ++i, own_shelf = (own_shelf + 1) % shelves.size()) {
    void* empty = nullptr;
    if (shelves[own_shelf].memory.compare_exchange_strong(empty, memory_)) return;
  }
  os::free_pages(memory_);
}

}  // namespace gpublas::cpu
