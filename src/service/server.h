// The life of the service: it starts CUDA, answers at its socket, and leaves when it has been idle.
#pragma once

#include "service/channels.h"
#include "service/launch.h"

namespace gpublas::service {

class Server {
 public:
  // Throws DeviceError.
  Server(LaunchOptions options, Descriptor lock);

  // This thread makes no call to CUDA, so it answers clients and keeps up the heartbeat whatever the GPU does.
  [[noreturn]] void run();

 private:
  void start_gpu();
  bool is_unwanted();
  [[noreturn]] void leave(const char* cause, int status);
  [[noreturn]] void give_up(const std::exception& error);

  void answer(const Socket& client);
  void serve_channel(const Socket& client, const Request& request);
  Status status();
  std::string describe();

  const LaunchOptions options_;
  const Descriptor lock_;
  const Folder folder_;
  const Descriptor listener_;
  const Stopwatch age_;
  Stopwatch without_clients_;
  Channels channels_;
  std::atomic<Stage> stage_{Stage::starting};
  std::atomic<bool> excludes_others_{false};
  // Both are complete once it is ready.
  Status status_;
  std::string system_;
};

}  // namespace gpublas::service
