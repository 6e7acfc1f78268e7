// All of a process's copies of CPU arrays on its GPUs. The program names some: it promises not to change them, or has
// them kept and checked. Others are reused unasked, as inputs recur, and count as working memory; reused_copies.cpp
// decides when those come and go.
#pragma once

#include <atomic>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "gpu/reuse/budget.h"
#include "gpu/reuse/change_detector.h"
#include "gpu/reuse/input_history.h"
#include "gpu/reuse/replica.h"

namespace gpublas::gpu {

// An operand that a call only reads.
struct Input {
  Part part;
  Range extent;  // in a batch, of this operand in all the calls
};

struct ReuseRules {
  os::Pins pins;          // that rule reuse out
  bool is_forced;         // whatever it costs
  Index least_bytes = 0;  // of an input
  int callers = 1;        // at once. The others go on while one adds a copy, so it costs the program that much less

  [[nodiscard]] bool admit(const Matrix& input) const;
};

// Any thread may use it, with an executor of its own. Only the adding and removing of copies is done by one at a time.
class Copies {
 public:
  // Replaces any that begins at the same address. False unless all of the executor's GPUs hold it.
  bool add_named(Executor& executor, Range addresses, bool is_checked) noexcept;
  void remove_named(Executor& executor, const void* array) noexcept;
  [[nodiscard]] bool has_named() const { return has_named_; }
  [[nodiscard]] bool has_promises() const;
  // Ends the promises that this write breaks.
  void note_write(Range addresses);

  // These two are for pricing a call, and wait for no GPU and no check. With `counts`, the second also notes the call,
  // and says yes to an input that hold() would give a copy.
  [[nodiscard]] bool is_named(Range extent, Index element_size) const;
  bool is_reused(const Matrix& input, Band band, const ReuseRules& rules, bool counts) noexcept;

  struct Request {
    std::span<const Input> inputs;
    std::optional<ReuseRules> reuse{};
    // The seconds by which the call, with its copies, would beat the CPU.
    double gain = std::numeric_limits<double>::max();
    std::function<void(Index bytes)> before_upload{};
  };
  // Gives the executor's devices the copies that are true, until its let_go_of_copies(). Says whether that took more
  // than a check: a copy was made, filled or dropped.
  bool hold(Executor& executor, const Request& request) noexcept;

  // The first write to each watched page is slow, so reused arrays are looked after between calls too. Whoever gets a
  // yes calls sweep(), which drops those that are written or idle. It gives the seconds until the next; or nothing,
  // once there are none.
  bool needs_sweeper() { return has_reused_ && !has_sweeper_ && !has_sweeper_.exchange(true); }
  std::optional<double> sweep() noexcept;
  // For one who got a yes and cannot sweep, so that the next to ask gets it.
  void decline_sweeping() { has_sweeper_ = false; }

  [[nodiscard]] bool holds_working_memory() const { return holds_working_memory_; }
  // Those that a call holds stay.
  void drop_reused() noexcept;
  // What dropped copies have left on the executor's GPUs. Says whether that was anything.
  bool release_memory(Executor& executor) noexcept;

  // In a forked child, which must not use it otherwise.
  void leave_to_parent() { watch_.leave_to_parent(); }

 private:
  struct Copy {
    Range addresses;
    bool is_named = false;
    Range watched{};                             // pages
    std::unique_ptr<ChangeDetector> detector{};  // null for a promise
    std::atomic<bool> is_dropped{false};
    // Guarded by lock_:
    std::map<int, std::shared_ptr<Replica>> replicas{};  // by GPU
    double balance = 0;                                  // the seconds that it has saved, less those that it has cost
    Stopwatch unused{};

    [[nodiscard]] bool serves(Range extent, Index element_size) const;
    [[nodiscard]] bool is_held() const;
  };
  using CopyPointer = std::shared_ptr<Copy>;
  // Shows that the caller holds changes_lock_.
  using Changing = std::unique_lock<std::mutex>;

  [[nodiscard]] CopyPointer named_for(Range extent, Index element_size) const;
  [[nodiscard]] CopyPointer reused_for(const Matrix& input) const;
  [[nodiscard]] std::vector<CopyPointer> all() const;
  void credit(Copy& copy, double seconds);
  void drop_written(Copy& copy);
  bool watch(const Changing& changing, Copy& copy, os::Pins pins);
  CopyPointer take_dropped();
  void remove_dropped(const Changing& changing);
  void note_address_space(const Changing& changing, const DeviceState& state);
  std::shared_ptr<Replica> replica_on(DeviceState& state, Copy& copy, int callers);
  bool lend(Executor& executor, Copy& copy, const Input& input, const Request& request);

  bool seems_watchable(Range extent, const ReuseRules& rules);
  CopyPointer add_reused(Executor& executor, const Matrix& input, const ReuseRules& rules);
  [[nodiscard]] std::optional<Range> span_for(const Matrix& input, Index room) const;

  InputHistory history_;
  Budget budget_;
  os::WriteWatch watch_;

  // It may be held for milliseconds, and comes before lock_.
  std::mutex changes_lock_;
  Slabs slabs_;

  mutable std::mutex lock_;
  std::vector<CopyPointer> named_;
  std::map<Index, CopyPointer> reused_;  // by their ends; they overlap no other copy
  std::map<int, AddressSpace> spaces_;   // by GPU
  std::vector<Range> watchable_;         // mappings, as they were when last seen

  static constexpr double kShortestPause = 2e-3;
  std::atomic<double> pause_{kShortestPause};  // between sweeps
  std::atomic<bool> has_named_{false}, has_reused_{false}, has_sweeper_{false}, holds_working_memory_{false};
};

}  // namespace gpublas::gpu
