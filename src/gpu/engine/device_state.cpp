#include "gpu/engine/device_state.h"

#include <algorithm>
#include <utility>

#include "core/counters.h"
#include "core/stopwatch.h"

namespace gpublas::gpu {
namespace {

// Links range from 3 to 55 GB/s, and no attribute tells which this is.
double measure_link(Device& device, std::byte* pinned, Index bytes) {
  std::byte* memory = device.allocate(bytes);
  if (memory == nullptr) return Rates().link;
  double fastest = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Stopwatch watch;
    device.upload(Matrix::of_bytes(pinned, bytes), Matrix::of_bytes(memory, bytes));
    device.drain();
    fastest = std::max(fastest, static_cast<double>(bytes) / std::max(watch.seconds(), 1e-9));
  }
  device.release(memory);
  return fastest;
}

}  // namespace

DeviceState::DeviceState(std::unique_ptr<Device> device, int number, int sharers, MemoryCap cap)
    : device_(std::move(device)), number_(number), sharers_(sharers) {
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
  Counters::add(GPUBLAS_PINNED_BYTES, -2 * grain().staging_bytes);
  Counters::add(GPUBLAS_DEVICE_BYTES, -memory_bytes_ - copied_bytes_);
}

// The last tenth is left for cuBLAS's own needs and for the GPU's other users. So are the crumbs that a full GPU still
// has, in which tiles would be too small to beat the CPU.
Index DeviceState::available() const {
  const Index crumbs = profile_.memory / 1000;
  const Index free = (std::max<Index>(device_->free_memory() - crumbs, 0) / sharers_ + memory_bytes_) / 10 * 9;
  return std::min(allowance(), std::max(memory_bytes_, free));
}

bool DeviceState::reserve(Index bytes) {
  used_ = used_ || 2 * bytes >= memory_bytes_;
  if (bytes <= memory_bytes_) return true;
  if (bytes > available()) return false;
  release_memory();
  memory_ = allocate(bytes);
  if (memory_ != nullptr) memory_bytes_ = bytes;
  return memory_ != nullptr;
}

void DeviceState::release_memory() {
  if (memory_ != nullptr) release(std::exchange(memory_, nullptr), std::exchange(memory_bytes_, 0));
}

void DeviceState::forget_memory() {
  memory_ = nullptr;
  Counters::add(GPUBLAS_DEVICE_BYTES, -std::exchange(memory_bytes_, 0));
}

bool DeviceState::take_use() { return std::exchange(used_, false); }

// Some of the memory is kept for the operands that have to travel.
std::byte* DeviceState::add_copy(Range addresses) {
  const Index bytes = addresses.size();
  if (bytes > std::min(available(), allowance() - cap_ / 16)) return nullptr;
  if (bytes > available() - memory_bytes_) release_memory();
  copies_.reserve(copies_.size() + 1);
  std::byte* data = allocate(bytes);
  if (data == nullptr) return nullptr;
  copies_.push_back({addresses, data});
  copied_bytes_ += bytes;
  return data;
}

void DeviceState::remove_copy(Range addresses) {
  const auto found = std::ranges::find(copies_, addresses, &Copy::addresses);
  if (found == copies_.end()) return;
  std::byte* data = found->data;
  copies_.erase(found);
  copied_bytes_ -= addresses.size();
  release(data, addresses.size());
}

PerRole<std::byte*> DeviceState::resident(const Task& task) const {
  PerRole<std::byte*> addresses;
  for (const Role role : kRoles) {
    addresses[role] = task.call[role].data;
    if (task.where[role].memory != Memory::promised) continue;
    const Range promised = task.where[role].addresses;
    std::byte* copy = std::ranges::find(copies_, promised, &Copy::addresses)->data;
    addresses[role] = copy + (reinterpret_cast<std::intptr_t>(addresses[role]) - promised.begin);
  }
  return addresses;
}

std::byte* DeviceState::allocate(Index bytes) {
  std::byte* memory = device_->allocate(bytes);
  if (memory != nullptr) Counters::add(GPUBLAS_DEVICE_BYTES, bytes);
  return memory;
}

void DeviceState::release(std::byte* memory, Index bytes) {
  Counters::add(GPUBLAS_DEVICE_BYTES, -bytes);
  device_->release(memory);
}

}  // namespace gpublas::gpu
