#include "route/shared_gpu/channel_queue.h"

#include <algorithm>
#include <condition_variable>
#include <numeric>

namespace gpublas::route {

// Lives on its thread's stack.
struct ChannelQueue::Waiter {
  Claim claim;
  Waiter* next = nullptr;
  std::optional<int> channel{};
  std::condition_variable woken{};
};

std::optional<int> ChannelQueue::take(const Claim& claim) {
  std::unique_lock guard(lock_);
  if (!claim.channel && !free_channel_for(claim) && in_use_ < limit_) seconds_lost_ += claim.patience;
  if (seconds_lost_ >= kChannelPrice) {
    seconds_lost_ = 0;
    ++in_use_;
  }
  Waiter self{claim};
  *link_to(nullptr) = &self;
  serve_waiters();
  const auto is_served = [&] { return self.channel.has_value(); };
  if (claim.patience >= Claim::kForever) {
    self.woken.wait(guard, is_served);
  } else if (!is_served() && !self.woken.wait_for(guard, std::chrono::duration<double>(claim.patience), is_served)) {
    *link_to(&self) = self.next;
    serve_waiters();
  }
  return self.channel;
}

void ChannelQueue::give_back(int channel) {
  const std::lock_guard guard(lock_);
  held_[channel] = false;
  memory_shares_[channel] = 0;
  serve_waiters();
}

void ChannelQueue::limit(int count) {
  const std::lock_guard guard(lock_);
  limit_ = std::clamp(count, 1, kMostChannels);
  in_use_ = std::min(in_use_, limit_);
}

int ChannelQueue::waiting() {
  const std::lock_guard guard(lock_);
  int count = 0;
  for (const Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) ++count;
  return count;
}

// A channel is handed over, not dropped: a thread that calls in a loop would take it again before a sleeper woke. The
// memory that a waiter needs counts against those behind it, or small calls could keep a large one out for ever.
void ChannelQueue::serve_waiters() {
  double promised = std::accumulate(memory_shares_.begin(), memory_shares_.end(), 0.0);
  for (Waiter** link = &first_; *link != nullptr;) {
    Waiter& waiter = **link;
    const double share = std::min(waiter.claim.memory_share, 1.0);
    if (share == 0 || promised + share <= 1) waiter.channel = free_channel_for(waiter.claim);
    promised += share;
    if (!waiter.channel) {
      link = &waiter.next;
      continue;
    }
    held_[*waiter.channel] = true;
    memory_shares_[*waiter.channel] = share;
    *link = waiter.next;
    waiter.woken.notify_one();
  }
}

std::optional<int> ChannelQueue::free_channel_for(const Claim& claim) const {
  if (claim.channel) return held_[*claim.channel] ? std::nullopt : claim.channel;
  for (int channel = 0; channel < in_use_; ++channel) {
    if (!held_[channel]) return channel;
  }
  return std::nullopt;
}

ChannelQueue::Waiter** ChannelQueue::link_to(const Waiter* waiter) {
  Waiter** link = &first_;
  while (*link != waiter) link = &(*link)->next;
  return link;
}

}  // namespace gpublas::route
