#include "simulator/simulated_device.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cpu/builtin.h"

namespace gpublas::simulator {
namespace {

// Not an exception, which the library would take for a GPU fault and hide.
void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "simulated device: %s\n", rule);
  std::abort();
}

// All ones is a NaN in every precision.
std::byte* add_block(auto& blocks, Index bytes) {
  std::vector<std::byte> block(bytes, std::byte{0xFF});
  std::byte* address = block.data();
  blocks.emplace(address, std::move(block));
  return address;
}

void require_inside(const auto& blocks, const Matrix& matrix) {
  if (matrix.bytes() == 0) return;
  require(matrix.ld >= matrix.rows, "columns overlap");
  auto after = blocks.upper_bound(matrix.data);
  require(after != blocks.begin(), "an operand is in the wrong kind of memory");
  const auto& [begin, block] = *--after;
  require(matrix.address(matrix.rows, matrix.cols - 1) <= begin + block.size(), "an operand leaves its allocation");
}

}  // namespace

void SimulatedDevice::fail_after(Index operations, bool sticky) {
  failing_operation_ = operations_ + operations;
  sticky_ = sticky;
}

void SimulatedDevice::enter() {
  require(!entered_, "entered twice");
  if (was_reset_) throw gpu::DeviceReset("simulated reset");
  // A new relative speed for each queue, so that each in turn is the one that lags.
  for (Lane& each : lanes_) each.eagerness = 1U << (random_() % 6);
  entered_ = true;
}

gpu::Profile SimulatedDevice::profile() {
  count_operation();
  // Slow arithmetic gives products of a few dozen rows the schedules that large ones have on a GPU.
  return {.rates = {.link = 1e6, .single_flops = 1e7, .double_flops = 2e6},
          .grain = options_.grain,
          .memory = options_.memory};
}

Index SimulatedDevice::free_memory() {
  count_operation();
  return options_.memory - used_memory_;
}

std::byte* SimulatedDevice::allocate(Index bytes) {
  count_operation();
  if (bytes > std::min(options_.memory - used_memory_, options_.largest_allocation)) return nullptr;
  used_memory_ += bytes;
  peak_memory_ = std::max(peak_memory_, used_memory_);
  return add_block(device_, bytes);
}

void SimulatedDevice::release(std::byte* memory) {
  count_operation();
  require(device_.contains(memory), "released memory that was not allocated");
  used_memory_ -= std::ssize(device_[memory]);
  device_.erase(memory);
}

std::byte* SimulatedDevice::allocate_pinned(Index bytes) {
  count_operation();
  return add_block(pinned_, bytes);
}

void SimulatedDevice::upload(const Matrix& pinned, const Matrix& device) { copy(gpu::Queue::upload, pinned, device); }

void SimulatedDevice::download(const Matrix& device, const Matrix& pinned) {
  copy(gpu::Queue::download, device, pinned);
}

void SimulatedDevice::copy(gpu::Queue queue, const Matrix& from, const Matrix& to) {
  require(from.rows == to.rows && from.cols == to.cols, "a transfer changes shape");
  enqueue(queue, [this, from, to, up = queue == gpu::Queue::upload] {
    require_inside(up ? pinned_ : device_, from);
    require_inside(up ? device_ : pinned_, to);
    for (Index col = 0; col < from.cols; ++col) {
      std::memcpy(to.address(0, col), from.address(0, col), from.rows * from.element_size);
    }
    return true;
  });
}

void SimulatedDevice::launch(gpu::Queue queue, const Call& call) {
  enqueue(queue, [this, call] {
    for (const Matrix& operand : {call.a, call.b, call.c}) require_inside(device_, operand);
    cpu::run(call);
    return true;
  });
}

void SimulatedDevice::record(gpu::Event event) {
  count_operation();
  lane(event.queue).events.at(event.number) = lane(event.queue).queued;
}

// As in CUDA, a wait is for the event's latest recording at the time of this call.
void SimulatedDevice::wait(gpu::Queue queue, gpu::Event event) {
  const Lane& other = lane(event.queue);
  enqueue(queue, [&other, needed = other.events.at(event.number)] { return other.finished >= needed; });
}

bool SimulatedDevice::reached(gpu::Event event) {
  run_a_little();
  const bool is_reached = lane(event.queue).finished >= lane(event.queue).events.at(event.number);
  // Fruitless polls are not counted, as their number depends on how threads are scheduled.
  if (is_reached || has_failed_) count_operation();
  return is_reached;
}

void SimulatedDevice::drain() {
  count_operation();
  while (std::ranges::any_of(lanes_, [this](Lane& each) { return step(each); })) {
  }
}

void SimulatedDevice::count_operation() {
  require(entered_, "used outside enter() and leave()");
  const bool fails = operations_++ == failing_operation_ || (has_failed_ && sticky_);
  if (!fails) return;
  has_failed_ = true;
  throw gpu::DeviceError("simulated fault");
}

void SimulatedDevice::enqueue(gpu::Queue queue, std::function<bool()> action) {
  count_operation();
  lane(queue).waiting.push_back(std::move(action));
  ++lane(queue).queued;
}

bool SimulatedDevice::step(Lane& lane) {
  if (lane.waiting.empty() || !lane.waiting.front()()) return false;
  lane.waiting.pop_front();
  ++lane.finished;
  return true;
}

void SimulatedDevice::run_a_little() {
  for (Lane& each : lanes_) {
    if (random_() % 32 < each.eagerness) step(each);
  }
}

}  // namespace gpublas::simulator

// Whole programs ask for a fault through the environment.
std::unique_ptr<gpublas::gpu::Device> gpublas::gpu::open_device() {
  auto device = std::make_unique<simulator::SimulatedDevice>(simulator::Options());
  if (const char* operation = std::getenv("SIMULATED_FAULT")) {
    device->fail_after(std::strtol(operation, nullptr, 10), std::getenv("SIMULATED_STICKY") != nullptr);
  }
  return device;
}
