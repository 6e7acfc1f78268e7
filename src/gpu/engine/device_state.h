// One device, and the memory that is kept with it from call to call. It must be entered before use.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "core/settings.h"
#include "gpu/device.h"
#include "gpu/engine/staging_ring.h"
#include "os/machine.h"

namespace gpublas::gpu {

// In bytes a second. Links range from 3 to 55 GB/s, and no attribute tells which this is.
double measure_link(Device& device, std::byte* pinned, Index bytes);

// The bytes that all of a process's channels hold on one GPU.
struct Holdings {
  std::atomic<Index> all{0}, shared{0};
};
using HeldBytes = std::shared_ptr<Holdings>;

// Memory that all devices in an address space may use. It counts against the cap for as long as this lasts, and its
// owner has a device release it.
struct SharedBlock {
  SharedBlock() = default;
  ~SharedBlock();
  SharedBlock(const SharedBlock&) = delete;
  SharedBlock& operator=(const SharedBlock&) = delete;

  int gpu = 0;
  AddressSpace space;
  std::byte* data = nullptr;
  Index bytes = 0;
  HeldBytes held;
};

// An input that lies on the device already.
struct HeldCopy {
  Range extent;
  Index ld;
  std::byte* data;
  std::shared_ptr<const void> owner;
};

class DeviceState {
 public:
  // `sharers` states use this GPU, and divide its memory. The cap also bounds `held`. Enters the device itself.
  DeviceState(std::unique_ptr<Device> device, int number, int sharers, MemoryCap cap, HeldBytes held);
  ~DeviceState();
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const Rates& rates() const { return profile_.rates; }
  [[nodiscard]] const Grain& grain() const { return profile_.grain; }
  StagingRing& ring(Queue transfers) { return transfers == Queue::upload ? upload_ring_ : download_ring_; }
  // A little pinned memory beside the rings, made at the first need.
  std::span<std::byte> pinned_for_reading();

  // What the cap leaves for a call, and how much of that the device has free.
  [[nodiscard]] Index allowance() const { return cap_ - held_->shared / sharers_; }
  [[nodiscard]] Index available() const;
  [[nodiscard]] bool has_room_for(Index bytes) const { return bytes <= memory_bytes_ || bytes <= available(); }
  // Makes memory() at least this large. False if there is not that much.
  bool reserve(Index bytes);
  // For a call that learns its needs as it goes: each take() since rewind() gives other memory, or null.
  void rewind();
  std::byte* take(Index bytes);
  // Ordinary memory that is kept, and given back, with the device's. Throws std::bad_alloc.
  std::byte* cpu_memory(Index bytes);
  [[nodiscard]] bool holds_memory() const { return !blocks_.empty() || cpu_memory_ != nullptr; }
  void release_memory();
  // Only the GPU's, and only if another user of the GPU could miss it.
  void release_large_memory();
  // For memory that has gone with the device.
  void forget_memory();
  // Whether a call has needed at least half of the memory, or any of a little, since this was last asked.
  bool take_use();
  [[nodiscard]] bool is_used() const { return used_; }
  [[nodiscard]] std::byte* memory() const { return memory_; }

  [[nodiscard]] AddressSpace address_space() const { return profile_.space; }
  [[nodiscard]] bool reaches(const SharedBlock& block) const {
    return block.gpu == number_ && block.space == address_space();
  }
  // The most that allocate_shared() could give. Some memory is kept for the operands that have to travel.
  [[nodiscard]] Index room_for_copies() const { return std::min(available(), allowance() - cap_ / 16); }
  // False if there is no room.
  bool allocate_shared(SharedBlock& block, Index bytes);

  // For one call. These need no entered device.
  void hold_copy(HeldCopy copy) { copies_.push_back(std::move(copy)); }
  void let_go_of_copies() { copies_.clear(); }
  [[nodiscard]] bool holds_copies() const { return !copies_.empty(); }
  // Where the input with this extent and leading dimension lies on the device, or null.
  [[nodiscard]] std::byte* copy_of(Range extent, Index ld) const;
  // Where the task's resident operands lie on this device.
  [[nodiscard]] PerRole<std::byte*> resident(const Task& task) const;

 private:
  struct Block {
    std::byte* data;
    Index bytes;
    Index taken = 0;
  };

  [[nodiscard]] Index negligible_bytes() const { return profile_.memory / 1000; }
  void note_use(Index bytes);
  Block* grow(Index bytes);
  Block* add_block(Index bytes);
  void release_untaken_blocks();
  std::byte* allocate(Index bytes, std::byte* (Device::*how)(Index) = &Device::allocate);
  void release(std::byte* memory, Index bytes);
  void count(Index bytes);

  std::unique_ptr<Device> device_;
  int number_, sharers_;
  Profile profile_;
  Index cap_ = 0;
  HeldBytes held_;
  StagingRing upload_ring_, download_ring_;
  std::span<std::byte> for_reading_;
  std::vector<Block> blocks_;
  Index memory_bytes_ = 0;  // of all the blocks
  Index taken_bytes_ = 0;
  std::byte* memory_ = nullptr;
  std::unique_ptr<void, void (*)(void*)> cpu_memory_{nullptr, os::free_pages};
  Index cpu_bytes_ = 0;
  bool used_ = false;
  std::vector<HeldCopy> copies_;
};

}  // namespace gpublas::gpu
