// Gives each caller a channel to itself. Callers wait, in the order of asking, only if the channels or the GPU's memory
// are all taken.
#pragma once

#include <array>
#include <bitset>
#include <mutex>
#include <optional>

namespace gpublas::route {

// As many as there are cores, within these bounds.
inline constexpr int kLeastChannels = 4, kMostChannels = 32;
// About what opening one costs the program, in seconds.
inline constexpr double kChannelPrice = 0.01;

struct Claim {
  static constexpr double kForever = 1e6;

  // The most seconds to wait. It is also about what the caller would lose without a channel.
  double patience = kForever;
  double memory_share = 0;       // of what the process may take on the GPU
  std::optional<int> channel{};  // if no other will do
};

// Any thread may use it. It has no destructor.
class ChannelQueue {
 public:
  // The lowest free channel, so that the others fall idle. Nothing if the claim's patience runs out.
  [[nodiscard]] std::optional<int> take(const Claim& claim);
  void give_back(int channel);

  // Only the first `count` are given out from now on, except by name. At first that is one.
  void limit(int count);
  [[nodiscard]] int waiting();

 private:
  struct Waiter;

  void serve_waiters();
  [[nodiscard]] std::optional<int> free_channel_for(const Claim& claim) const;
  Waiter** link_to(const Waiter* waiter);

  std::mutex lock_;
  std::bitset<kMostChannels> held_;
  std::array<double, kMostChannels> memory_shares_{};
  int in_use_ = 1, limit_ = 1;
  double seconds_lost_ = 0;  // for want of a channel, since the last was added
  Waiter* first_ = nullptr;
};

}  // namespace gpublas::route
