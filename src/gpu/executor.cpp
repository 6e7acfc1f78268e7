#include "gpu/executor.h"

#include <algorithm>
#include <new>
#include <utility>

#include "core/counters.h"
#include "core/stopwatch.h"

namespace gpublas::gpu {
namespace {

// The link is full long before this many threads copy.
constexpr int kMostThreads = 32;

// Links range from 3 to 55 GB/s, and no attribute tells which this is.
double measure_link(Device& device, std::byte* pinned, Index bytes) {
  std::byte* memory = device.allocate(bytes);
  if (memory == nullptr) return Rates().link;
  double fastest = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Stopwatch watch;
    device.upload({pinned, bytes, 1, bytes, 1}, {memory, bytes, 1, bytes, 1});
    device.drain();
    fastest = std::max(fastest, static_cast<double>(bytes) / std::max(watch.seconds(), 1e-9));
  }
  device.release(memory);
  return fastest;
}

}  // namespace

Executor::Executor(std::unique_ptr<Device> device, int threads, MemoryCap cap) : device_(std::move(device)) {
  const Entered entered(*device_);
  const auto [rates, grain, memory] = device_->profile();
  resources_ = {rates, grain, std::min(threads, kMostThreads), cap.bytes_of(memory)};
  std::byte* pinned = device_->allocate_pinned(2 * grain.staging_bytes);
  if (rates.link == 0) resources_.rates.link = measure_link(*device_, pinned, grain.staging_bytes / 2);
  machinery_.reset(new Machinery{*device_,
                                 grain,
                                 WorkerPool(resources_.threads - 1),
                                 {pinned, grain.staging_bytes},
                                 {pinned + grain.staging_bytes, grain.staging_bytes}});
  Counters::add(GPUBLAS_PINNED_BYTES, 2 * grain.staging_bytes);
}

Executor::~Executor() {
  Counters::add(GPUBLAS_PINNED_BYTES, -2 * resources_.grain.staging_bytes);
  Counters::add(GPUBLAS_DEVICE_BYTES, -memory_bytes_);
}

Outcome Executor::run(const Call& call, Fallback fallback) noexcept {
  std::vector<std::byte> partials;
  std::optional<Plan> plan;
  std::optional<Pipeline> pipeline;
  try {
    const Entered entered(*device_);
    plan = plan_and_allocate(call, partials);
    if (!plan) return {Outcome::Kind::no_memory};
    pipeline.emplace(*machinery_, *plan, memory_).run();
    if (call.is_reduction()) combine_partials(call, *plan);
    return {};
  } catch (const DeviceReset&) {
    return {Outcome::Kind::reset};
  } catch (const DeviceError& error) {
    // Redoing the whole call would apply beta twice to what has been written.
    if (pipeline && !call.is_reduction()) {
      pipeline->for_each_unwritten([&](const Region& region) { fallback(call.part(region)); });
    } else {
      fallback(call);
    }
    return {recover() ? Outcome::Kind::failed : Outcome::Kind::broken, error};
  } catch (const std::bad_alloc&) {
    return {Outcome::Kind::no_memory};
  }
}

std::optional<Plan> Executor::plan_and_allocate(const Call& call, std::vector<std::byte>& partials) {
  Resources resources = resources_;
  for (;;) {
    std::optional<Plan> plan =
        call.routine == Routine::gemm ? plan_gemm(call, resources) : plan_level1(call, resources, partials);
    if (!plan || plan->device_bytes() <= memory_bytes_) return plan;

    // The last tenth is left for cuBLAS's own needs and for the GPU's other users.
    const Index available = std::max(memory_bytes_, (device_->free_memory() + memory_bytes_) / 10 * 9);
    if (plan->device_bytes() > available) {
      resources.memory = available;
      continue;
    }
    release_memory();
    memory_ = device_->allocate(plan->device_bytes());
    if (memory_ != nullptr) {
      memory_bytes_ = plan->device_bytes();
      Counters::add(GPUBLAS_DEVICE_BYTES, memory_bytes_);
      return plan;
    }
    resources.memory = plan->device_bytes() / 2;
  }
}

void Executor::release_memory() {
  if (memory_ == nullptr) return;
  Counters::add(GPUBLAS_DEVICE_BYTES, -std::exchange(memory_bytes_, 0));
  device_->release(std::exchange(memory_, nullptr));
}

// Queued work must end before its buffers are used again. A device that cannot end it has a sticky error.
bool Executor::recover() noexcept {
  try {
    const Entered entered(*device_);
    device_->drain();
    release_memory();
    return true;
  } catch (const DeviceError&) {
    return false;
  }
}

}  // namespace gpublas::gpu
