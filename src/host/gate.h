// OpenBLAS stops its threads at a fork and frees its buffers at exit, which hangs or crashes a call that another thread
// is making; and oneMKL leaves that call's locks held in the child. So every call to a host passes this gate, and a
// fork or exit first closes it and lets the calls end. Every wait has a bound, after which things go as they would
// without gpublas.
#pragma once

#include <atomic>

#include "core/counters.h"
#include "core/stopwatch.h"

namespace gpublas::host {

inline constexpr double kPatienceAtGate = 3;

// Handlers run newest first, so call this again for each host that is found. A fork during the very first call to an
// OpenBLAS that was loaded late can still get ahead of ours.
void guard_against_fork_and_exit();

// Closes the gate for good, and waits for other threads' calls and searches.
void retire();

// Lasts while this thread looks for a host. Opening a library during exit would run its constructors a second time.
class Search {
 public:
  Search();
  ~Search();
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  [[nodiscard]] bool admitted() const;
};

// Lasts as long as a call to a host, which may be made only if this is admitted.
class ActiveCall {
 public:
  ActiveCall() : ActiveCall(Counters::own_row()) {}
  // With the thread's own row, this and the destructor are a few instructions and call nothing.
  explicit ActiveCall(Counters::Row* own) : own_(own) {
    mark(1);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  ~ActiveCall() { mark(-1); }
  ActiveCall(const ActiveCall&) = delete;
  ActiveCall& operator=(const ActiveCall&) = delete;

  static bool is_open() { return closings.load(std::memory_order_acquire) == 0 && !os::must_work_alone(); }
  // Also if this thread is inside a host already, as when LAPACK calls the BLAS: a fork is then waiting for it.
  [[nodiscard]] bool admitted() const { return is_open() || (own_marks(own_) > 1 && !os::must_work_alone()); }
  // Whether this thread is inside a host.
  static bool is_under_way() { return own_marks(Counters::own_row()) != 0; }
  // False at once if the gate will not open again, or not before this thread goes on.
  static bool await_opening(const Stopwatch& waiting, double patience);

 private:
  friend class Gatekeeper;

  static Index own_marks(const Counters::Row* own) {
    return shared_marks + (own != nullptr ? (*own)[Counters::kActiveCalls].load(std::memory_order_relaxed) : 0);
  }
  void mark(int change) const {
    own_ != nullptr ? Counters::add_to_own(*own_, Counters::kActiveCalls, change) : mark_shared(change);
  }
  [[gnu::cold]] static void mark_shared(int change);

  static inline constinit std::atomic<int> closings{0};
  static inline constinit thread_local Index shared_marks = 0;

  Counters::Row* own_;
};

// Lasts as long as a large call to a host that has no other threads at work. A fork stops nothing that such a call
// needs, so it waits only as long as a call holds the host's locks, at its beginning and end.
class SerialCall {
 public:
  SerialCall() { ++count(); }
  ~SerialCall() { --count(); }
  SerialCall(const SerialCall&) = delete;
  SerialCall& operator=(const SerialCall&) = delete;

 private:
  static std::atomic<Index>& count() {
    Counters::Row& shared = Counters::shared_row();  // first, as this may give the thread its own
    return (Counters::own_row() != nullptr ? *Counters::own_row() : shared)[Counters::kSerialCalls];
  }
};

// OpenBLAS's usual builds have 128 buffers, up to half of them for its own threads. Beyond that it warns, or crashes.
// This counts a call that will take one.
class OpenBlasBuffer {
 public:
  explicit OpenBlasBuffer(bool needed) : number_(needed ? ++taken : 0) {}
  ~OpenBlasBuffer() {
    if (number_ > 0) --taken;
  }
  OpenBlasBuffer(const OpenBlasBuffer&) = delete;
  OpenBlasBuffer& operator=(const OpenBlasBuffer&) = delete;

  [[nodiscard]] bool is_available() const { return number_ <= kBuffers; }

 private:
  static constexpr int kBuffers = 56;
  static inline constinit std::atomic<int> taken{0};
  int number_;
};

// Waits out another thread's fork. False, with nothing done, if that takes too long or the process is exiting.
template <class Action>
bool call_when_open(Action action, double patience = kPatienceAtGate) {
  const auto ran = [&] {
    const ActiveCall active;
    const bool is_admitted = active.admitted();
    if (is_admitted) action();
    return is_admitted;
  };
  if (ran()) return true;
  for (const Stopwatch waiting; ActiveCall::await_opening(waiting, patience);) {
    if (ran()) return true;
  }
  return false;
}

// For what only the host can do.
template <class Action>
void call_regardless(Action action) {
  if (call_when_open(action)) return;
  const ActiveCall active;
  action();
}

}  // namespace gpublas::host
