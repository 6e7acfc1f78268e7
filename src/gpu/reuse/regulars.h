// The inputs that keep coming back, and look the same. That is a guess, by which calls are priced and arrays are chosen
// for watching. No result depends on it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/matrix.h"

namespace gpublas::gpu {

// Any thread may use it.
class Regulars {
 public:
  // Counts a call that reads it, and says whether it is a regular.
  bool note(const Matrix& input);
  // Also a part of an array that has a copy.
  bool includes(Range extent);

  void note_copy(Range extent);
  // All that overlap these addresses must earn their place again. That takes far longer after each loss.
  void demote(Range addresses, bool was_a_loss);

 private:
  // Fewer would not repay the upload.
  static constexpr Index kLeastSightings = 6;

  struct Record {
    Range extent;
    std::uint64_t sample = 0;
    Index sightings = 0, needed = kLeastSightings;
    Index last_seen = 0;
    bool has_copy = false;

    [[nodiscard]] bool stands_for(Range other) const {
      return has_copy ? extent.contains(other) : extent == other && sightings >= needed;
    }
  };

  bool with_records(auto use);

  std::atomic_flag is_held_;
  std::array<Record, 64> records_{};
  Index clock_ = 0;
};

}  // namespace gpublas::gpu
