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
  // A candidate has come often enough for a trial, and a regular has passed one.
  enum class Standing : std::uint8_t { stranger, candidate, regular };
  // Rewriting watched pages takes as long as 35 products with a vector.
  static constexpr Index kUsesThatRepay = 48;

  // Counts a call that reads it.
  Standing note(const Matrix& input);
  // Whether it is a regular, or a part of an array that has a copy.
  bool includes(Range extent);

  // The candidates that overlap these addresses become regulars.
  void promote(Range addresses);
  void note_copy(Range extent);
  // All that overlap these addresses must earn their place again. That takes far longer after each loss.
  void demote(Range addresses, bool was_a_loss);

 private:
  // A trial takes two more. Fewer in all would not repay the upload.
  static constexpr Index kLeastSightings = 4;

  struct Record {
    Range extent;
    std::uint64_t sample = 0;
    Index sightings = 0, needed = kLeastSightings;
    Index last_seen = 0;
    bool has_passed = false, has_copy = false;

    void start_anew(bool was_a_loss);
    [[nodiscard]] bool stands_for(Range other) const {
      return has_copy ? extent.contains(other) : extent == other && has_passed;
    }
  };

  bool with_records(auto use);

  std::atomic_flag is_held_;
  std::array<Record, 64> records_{};
  Index clock_ = 0;
};

}  // namespace gpublas::gpu
