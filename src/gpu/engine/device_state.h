// One device, and the memory that is kept with it from call to call. It must be entered before use.
#pragma once

#include <memory>
#include <vector>

#include "core/settings.h"
#include "gpu/device.h"
#include "gpu/engine/staging_ring.h"

namespace gpublas::gpu {

class DeviceState {
 public:
  // `sharers` states use this GPU, and divide its memory. Enters the device itself.
  DeviceState(std::unique_ptr<Device> device, int number, int sharers, MemoryCap cap);
  ~DeviceState();
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const Rates& rates() const { return profile_.rates; }
  [[nodiscard]] const Grain& grain() const { return profile_.grain; }
  StagingRing& ring(Queue transfers) { return transfers == Queue::upload ? upload_ring_ : download_ring_; }

  // What the cap leaves for a call, and how much of that the device has free.
  [[nodiscard]] Index allowance() const { return cap_ - copied_bytes_; }
  [[nodiscard]] Index available() const;
  // False if there is not that much.
  bool reserve(Index bytes);
  void release_memory();
  // For memory that has gone with the device.
  void forget_memory();
  // Whether a call has needed at least half of the memory since this was last asked.
  bool take_use();
  [[nodiscard]] bool is_used() const { return used_; }
  [[nodiscard]] std::byte* memory() const { return memory_; }

  // Room for the copy of a promised array, or null.
  std::byte* add_copy(Range addresses);
  void remove_copy(Range addresses);
  // Where the task's resident operands lie on this device.
  [[nodiscard]] PerRole<std::byte*> resident(const Task& task) const;

 private:
  struct Copy {
    Range addresses;
    std::byte* data;
  };

  std::byte* allocate(Index bytes);
  void release(std::byte* memory, Index bytes);

  std::unique_ptr<Device> device_;
  int number_, sharers_;
  Profile profile_;
  Index cap_ = 0;
  StagingRing upload_ring_, download_ring_;
  std::byte* memory_ = nullptr;
  Index memory_bytes_ = 0;
  bool used_ = false;
  std::vector<Copy> copies_;
  Index copied_bytes_ = 0;
};

}  // namespace gpublas::gpu
