// All of a service's channels: those that clients have, and spare ones that make a client's arrival quick. It bounds
// their pinned memory and shares out the GPU's. Any thread may use it.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "service/channel.h"

namespace gpublas::service {

class Channels {
 public:
  struct Open {
    pid_t client;
    int gpu;
    bool is_large;
    std::unique_ptr<Channel> channel{};  // null while it is being made
  };

  // Throws DeviceError, with the cause of the refusal.
  Open& open(const Request& request, pid_t client);
  void close(Open& open);
  // The clients at work on a GPU have equal shares of its memory.
  Shares shares_of(const Open& own);

  // Makes one spare channel on this GPU, and says whether one was lacking. Throws DeviceError.
  bool add_spare(int gpu);

  // Whether any client has a channel; and whether any is at work, or has been a moment ago.
  bool has_clients();
  bool is_in_use();
  // Also tells each client its share of the CPUs.
  void beat();
  void end(const char* cause);
  // Lines of "label\ttext".
  std::string describe();

 private:
  std::unique_ptr<Channel> make(int gpu, const gpu::DeviceOptions& options);
  std::unique_ptr<Channel> take_spare(int gpu, const gpu::DeviceOptions& options);
  [[nodiscard]] std::shared_ptr<SharedBlocks> shared_blocks_of(pid_t client, int gpu) const;
  Index spare_memory(const Open& own);
  void for_each_open(auto visit);

  const int cpus_ = os::allowed_cpus();
  std::atomic<int> spare_cores_{cpus_ / kCpusForEachSpinner};
  // Then no client leaves a core, and a thread that polled would often be without one.
  std::atomic<bool> is_crowded_{false};
  std::mutex lock_;
  std::list<Open> open_;
  std::map<int, double> links_;  // by GPU, each measured once
  std::atomic<Index> spare_pinned_bytes_{0};

  // Held while one is made, which a client had better await than repeat.
  std::mutex spares_lock_;
  std::map<std::pair<int, bool>, std::unique_ptr<Channel>> spares_;  // by GPU, and whether it is small
};

}  // namespace gpublas::service
