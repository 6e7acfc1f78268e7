#include "gpu/engine/device_state.h"

#include <algorithm>
#include <new>
#include <utility>

#include "core/counters.h"
#include "core/stopwatch.h"

namespace gpublas::gpu {

double measure_link(Device& device, std::byte* pinned, Index bytes) {
  std::byte* memory = device.allocate(bytes);
  if (memory == nullptr) return Rates().link;
  double fastest = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Stopwatch watch;
    device.upload(Queue::upload, Matrix::of_bytes(pinned, bytes), Matrix::of_bytes(memory, bytes));
    device.drain();
    fastest = std::max(fastest, static_cast<double>(bytes) / std::max(watch.seconds(), 1e-9));
  }
  device.release(memory);
  return fastest;
}

SharedBlock::~SharedBlock() {
  if (!held) return;
  held->all -= bytes;
  held->shared -= bytes;
  Counters::add(GPUBLAS_DEVICE_BYTES, -bytes);
}

DeviceState::DeviceState(std::unique_ptr<Device> device, int number, int sharers, MemoryCap cap, HeldBytes held)
    : device_(std::move(device)), number_(number), sharers_(sharers), held_(std::move(held)) {
  const Entered entered(*device_);
  profile_ = device_->profile();
  cap_ = cap.bytes_of(profile_.memory) / sharers;
  const Index each_way = grain().staging_bytes;
  std::byte* pinned = device_->allocate_pinned(2 * each_way);
  upload_ring_ = {pinned, each_way};
  download_ring_ = {pinned + each_way, each_way};
  if (rates().link == 0) profile_.rates.link = measure_link(*device_, pinned, each_way / 2);
  Counters::add(GPUBLAS_PINNED_BYTES, 2 * each_way);
}

DeviceState::~DeviceState() {
  Counters::add(GPUBLAS_PINNED_BYTES, -2 * grain().staging_bytes - std::ssize(for_reading_));
  count(-memory_bytes_);
}

std::span<std::byte> DeviceState::pinned_for_reading() {
  if (for_reading_.empty()) {
    for_reading_ = {device_->allocate_pinned(grain().chunk_bytes), static_cast<std::size_t>(grain().chunk_bytes)};
    Counters::add(GPUBLAS_PINNED_BYTES, grain().chunk_bytes);
  }
  return for_reading_;
}

// The last tenth is left for cuBLAS's own needs and for the GPU's other users. So is the little that a full GPU still
// has free, in which tiles would be too small to beat the CPU.
Index DeviceState::available() const {
  const Index free =
      (std::max<Index>(device_->free_memory() - negligible_bytes(), 0) / sharers_ + memory_bytes_) / 10 * 9;
  return std::min(allowance(), std::max(memory_bytes_, std::min(free, cap_ * sharers_ - held_->all + memory_bytes_)));
}

void DeviceState::note_use(Index bytes) { used_ = used_ || memory_bytes_ <= std::max(2 * bytes, negligible_bytes()); }

bool DeviceState::reserve(Index bytes) {
  note_use(bytes);
  if (bytes == 0) return true;
  rewind();
  const auto found = std::ranges::find_if(blocks_, [=](const Block& block) { return block.bytes >= bytes; });
  const Block* block = found != blocks_.end() ? &*found : grow(bytes);
  memory_ = block != nullptr ? block->data : nullptr;
  return block != nullptr;
}

void DeviceState::rewind() {
  for (Block& block : blocks_) block.taken = 0;
  taken_bytes_ = 0;
}

// The same requests in the same order find the same places, so a repeated call allocates nothing.
std::byte* DeviceState::take(Index bytes) {
  constexpr Index kAlignment = 256;
  bytes = round_up(std::max<Index>(bytes, 1), kAlignment);
  taken_bytes_ += bytes;
  note_use(taken_bytes_);
  const auto found =
      std::ranges::find_if(blocks_, [=](const Block& block) { return block.bytes - block.taken >= bytes; });
  Block* block = found != blocks_.end() ? &*found : grow(bytes);
  if (block == nullptr) return nullptr;
  return block->data + std::exchange(block->taken, block->taken + bytes);
}

std::byte* DeviceState::cpu_memory(Index bytes) {
  if (bytes > cpu_bytes_) {
    cpu_memory_.reset();
    cpu_bytes_ = 0;
    cpu_memory_.reset(os::allocate_pages(bytes));
    if (cpu_memory_ == nullptr) throw std::bad_alloc();
    cpu_bytes_ = bytes;
  }
  return static_cast<std::byte*>(cpu_memory_.get());
}

// Freeing a block waits for all work on the GPU. So small ones stay, and each new one doubles the memory.
DeviceState::Block* DeviceState::grow(Index bytes) {
  const Index room = available();
  if (bytes > room) return nullptr;
  if (memory_bytes_ + bytes > std::min(room, negligible_bytes())) release_untaken_blocks();
  const Index spare = room - memory_bytes_;
  if (bytes > spare) return nullptr;
  used_ = true;
  return add_block(
      std::max(bytes, std::min({std::max(grain().step_bytes, memory_bytes_), negligible_bytes(), spare / 4})));
}

DeviceState::Block* DeviceState::add_block(Index bytes) {
  blocks_.reserve(blocks_.size() + 1);
  std::byte* data = allocate(bytes);
  if (data == nullptr) return nullptr;
  memory_bytes_ += bytes;
  blocks_.push_back({data, bytes});
  return &blocks_.back();
}

void DeviceState::release_untaken_blocks() {
  for (Index i = std::ssize(blocks_) - 1; i >= 0; --i) {
    const Block block = blocks_[i];
    if (block.taken > 0) continue;
    blocks_.erase(blocks_.begin() + i);
    memory_bytes_ -= block.bytes;
    release(block.data, block.bytes);
  }
}

void DeviceState::release_memory() {
  rewind();
  release_untaken_blocks();
  forget_memory();
}

void DeviceState::release_large_memory() {
  if (memory_bytes_ <= negligible_bytes()) return;
  rewind();
  release_untaken_blocks();
  memory_ = nullptr;
}

void DeviceState::forget_memory() {
  blocks_.clear();
  memory_ = nullptr;
  count(-std::exchange(memory_bytes_, 0));
  cpu_memory_.reset();
  cpu_bytes_ = 0;
}

bool DeviceState::take_use() { return std::exchange(used_, false); }

bool DeviceState::allocate_shared(SharedBlock& block, Index bytes) {
  if (bytes > room_for_copies()) return false;
  if (bytes > available() - memory_bytes_) release_memory();
  block.data = allocate(bytes, &Device::allocate_shared);
  if (block.data == nullptr) return false;
  block.gpu = number_;
  block.space = address_space();
  block.bytes = bytes;
  block.held = held_;
  held_->shared += bytes;
  return true;
}

std::byte* DeviceState::copy_of(Range extent, Index ld) const {
  const auto found =
      std::ranges::find_if(copies_, [=](const HeldCopy& copy) { return copy.extent == extent && copy.ld == ld; });
  return found != copies_.end() ? found->data : nullptr;
}

PerRole<std::byte*> DeviceState::resident(const Task& task) const {
  PerRole<std::byte*> addresses;
  for (const Role role : kRoles) {
    const Matrix& own = task.call[role];
    addresses[role] = task.where[role].memory == Memory::cached ? copy_of(task.usable_extent(role), own.ld) : own.data;
  }
  return addresses;
}

std::byte* DeviceState::allocate(Index bytes, std::byte* (Device::*how)(Index)) {
  // It is set aside first, since other channels allocate meanwhile.
  const bool fits = (held_->all += bytes) <= cap_ * sharers_;
  std::byte* memory = nullptr;
  try {
    if (fits) memory = (device().*how)(bytes);
  } catch (...) {
    held_->all -= bytes;
    throw;
  }
  if (memory == nullptr) held_->all -= bytes;
  if (memory != nullptr) Counters::add(GPUBLAS_DEVICE_BYTES, bytes);
  return memory;
}

void DeviceState::release(std::byte* memory, Index bytes) {
  count(-bytes);
  device_->release(memory);
}

void DeviceState::count(Index bytes) {
  held_->all += bytes;
  Counters::add(GPUBLAS_DEVICE_BYTES, bytes);
}

}  // namespace gpublas::gpu
