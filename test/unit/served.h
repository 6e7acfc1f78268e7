// A channel on a simulated device, with both of its ends in this process.
#pragma once

#include <thread>

#include "service/channel.h"
#include "service/remote_device.h"
#include "unit/rig.h"

namespace unit {

// The service's end, on threads of its own until the client's end has gone.
class Serving {
 public:
  struct Device final : SimulatedDevice {
    using SimulatedDevice::SimulatedDevice;
    std::byte* allocate(Index bytes) override {
      std::byte* block = SimulatedDevice::allocate(bytes);
      if (block != nullptr) blocks.add(block, bytes);
      return block;
    }
    void release(std::byte* block) override {
      SimulatedDevice::release(block);
      blocks.remove(block);
    }
    service::Allocations blocks;
  };

  explicit Serving(const Options& options, int cores = 0, Index share = kPlenty, Serving* sibling = nullptr)
      : device(new Device(options)),
        channel(std::unique_ptr<gpu::LocalDevice>(device), 0),
        memory(channel.hand_over()),
        cores_(cores),
        shares_{[this, share] { return share - channel.device_bytes(); },
                [this] { return service::SpareCore::take(cores_); }} {
    channel.share(sibling != nullptr ? sibling->channel.shared_blocks() : nullptr);
  }

  void begin() {
    watcher_ = std::jthread([this] { channel.await_client_end(); });
    runner_ = std::jthread([this] { is_gpu_sound = channel.serve(shares_); });
  }
  void await_end() { runner_.join(); }

  Device* device;
  service::Channel channel;
  service::Descriptor memory;  // for the client
  bool is_gpu_sound = true;

 private:
  std::atomic<int> cores_;
  service::Shares shares_;
  std::jthread watcher_, runner_;
};

inline std::unique_ptr<gpu::Device> remote_device(service::Descriptor memory, const gpu::Profile& profile,
                                                  service::Peer peer) {
  return std::make_unique<service::RemoteDevice>(service::Mapping(memory), profile, std::move(peer));
}

// The client's end.
struct Client {
  explicit Client(std::unique_ptr<gpu::Device> opened)
      : device(opened.get()), executor([&](int /*number*/) { return std::move(opened); }, {0}, pool, 1, {}) {}

  WorkerPool pool{0};
  gpu::Device* device;
  gpu::Executor executor;
};

struct Served {
  explicit Served(const Options& options = {}, int cores = 0, Index share = kPlenty, Serving* sibling = nullptr)
      : serving(options, cores, share, sibling) {
    // A wait that never ends is the test's failure.
    const service::Peer peer{.process = getpid(), .is_listening = [] { return true; }, .end = [] {}, .tick_seconds = 1};
    client = std::make_unique<Client>(remote_device(std::move(serving.memory), serving.channel.profile(), peer));
    serving.begin();
  }

  [[nodiscard]] service::Control& control() const { return *reinterpret_cast<service::Control*>(view.bytes().data()); }

  Serving serving;
  // The client's own view of the channel, for writing to it as no client should.
  service::Mapping view{serving.memory};
  std::unique_ptr<Client> client;
};

}  // namespace unit
