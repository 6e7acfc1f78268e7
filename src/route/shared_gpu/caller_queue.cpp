#include "route/shared_gpu/caller_queue.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>

namespace gpublas::route {

using Seconds = std::chrono::duration<double>;

// Lives on its thread's stack.
struct CallerQueue::Waiter {
  Claim claim;
  Waiter* next = nullptr;
  std::atomic<bool> has_turn{false};
  std::condition_variable woken{};
};

bool CallerQueue::take(const Claim& claim) {
  std::unique_lock guard(lock_);
  if (!held_) {
    begin_turn(claim);
    return true;
  }
  if (!is_worth_waiting(claim)) return false;
  Waiter self{claim};
  *link_to(nullptr) = &self;
  const auto has_turn = [&] { return self.has_turn.load(); };
  const Clock::time_point deadline =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(claim.patience));
  for (bool helps = claim.help != nullptr; helps && !has_turn() && Clock::now() < deadline;) {
    guard.unlock();
    helps = claim.help(self.has_turn);
    guard.lock();
  }
  if (claim.patience >= Claim::kForever) {
    self.woken.wait(guard, has_turn);
  } else if (!self.woken.wait_until(guard, deadline, has_turn)) {
    *link_to(&self) = self.next;
  }
  return self.has_turn;
}

// The turn is handed over, not dropped: a thread that calls in a loop would take it again before a sleeper woke.
void CallerQueue::pass_on() {
  const std::lock_guard guard(lock_);
  Waiter* const next = first_;
  held_ = next != nullptr;
  if (next == nullptr) return;
  first_ = next->next;
  begin_turn(next->claim);
  next->has_turn = true;
  next->woken.notify_one();
}

int CallerQueue::waiting() {
  const std::lock_guard guard(lock_);
  int count = 0;
  for (const Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) ++count;
  return count;
}

double CallerQueue::foreseen_wait() {
  const std::lock_guard guard(lock_);
  return held_ ? seconds_claimed() : -1;
}

double CallerQueue::seconds_claimed() const {
  // A turn that is overdue is taken to last as long again.
  double seconds = std::abs(held_for_ - Seconds(Clock::now() - held_since_).count());
  for (const Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next) seconds += waiter->claim.seconds;
  return seconds;
}

bool CallerQueue::is_worth_waiting(const Claim& claim) const {
  double longest = held_for_;
  for (const Waiter* waiter = first_; waiter != nullptr; waiter = waiter->next)
    longest = std::max(longest, waiter->claim.seconds);
  return seconds_claimed() <= claim.patience && (longest < Claim::kLong || !claim.shuns_long_calls);
}

void CallerQueue::begin_turn(const Claim& claim) {
  held_ = true;
  held_for_ = claim.seconds;
  held_since_ = Clock::now();
}

CallerQueue::Waiter** CallerQueue::link_to(const Waiter* waiter) {
  Waiter** link = &first_;
  while (*link != waiter) link = &(*link)->next;
  return link;
}

}  // namespace gpublas::route
