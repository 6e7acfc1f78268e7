// Which inputs keep coming back and look the same. That is a guess, by which calls are priced and arrays are chosen for
// a copy. No result depends on it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "core/matrix.h"
#include "core/stopwatch.h"

namespace gpublas::gpu {

// An array that no call has read for so long may well be gone.
inline constexpr double kIdleSeconds = 4;

// Any thread may use it.
class InputHistory {
 public:
  // Counts a call that reads it, and says whether it recurs. May throw std::bad_alloc.
  bool note(const Matrix& input, Band band);
  [[nodiscard]] bool recurs(Range extent) const;
  // Whether its last copy was a loss.
  [[nodiscard]] bool has_lost(Range extent) const;
  // This input together with the recurring ones that touch it or each other: the array of which they are blocks. It
  // grows no further than `bounds`, nor beyond `most_bytes`.
  [[nodiscard]] Range array_around(Range extent, Range bounds, Index most_bytes) const;
  // The inputs that overlap these addresses must recur anew. That takes far longer after each loss.
  void start_anew(Range addresses, bool was_a_loss);

 private:
  // Fewer calls would not repay an upload.
  static constexpr Index kLeastCalls = 4;

  struct Record {
    std::uint64_t sample = 0;
    std::optional<std::uint64_t> diagonal{};
    Index calls = 0, needed = kLeastCalls;
    bool recurs = false;
    Stopwatch unseen{};

    void start_anew(bool was_a_loss);
  };
  using Key = std::pair<Index, Index>;

  // Null if there is no room.
  Record* record_for(Range extent);

  mutable std::mutex lock_;
  std::map<Key, Record> records_;
  Stopwatch since_pruned_;
};

}  // namespace gpublas::gpu
