#include "gpu/reuse/input_history.h"

#include <algorithm>
#include <cstring>

namespace gpublas::gpu {
namespace {

constexpr std::uint64_t kScatter = 0x9E3779B97F4A7C15;

// `place` gives the row and the column of each. Only the band may be read, so the nearest row in it stands in.
std::uint64_t hash_of_elements(const Matrix& input, Band band, Index count, auto place) {
  std::uint64_t hash = 0;
  for (Index i = 0; i < count; ++i) {
    const auto [row, col] = place(i);
    const Range rows = trim({{0, input.rows}, {col, col + 1}}, band).rows;
    if (rows.size() <= 0) continue;
    std::uint64_t bits = 0;
    std::memcpy(&bits, input.address(std::clamp(row, rows.begin, rows.end - 1), col),
                std::min<std::size_t>(input.element_size, sizeof bits));
    hash = (hash ^ bits ^ (hash >> 32)) * kScatter;
  }
  return hash;
}

// Quick enough for every call, and it shows an array that has been rewritten.
std::uint64_t sample_of(const Matrix& input, Band band) {
  constexpr Index kElements = 16;
  return hash_of_elements(input, band, kElements, [&](Index i) {
    const auto element = static_cast<Index>((i * kScatter >> 8) % (input.rows * input.cols));
    return std::pair(element % input.rows, element / input.rows);
  });
}

// In a square matrix it shows a shift, and a new row or column.
std::uint64_t diagonal_of(const Matrix& input, Band band) {
  const Index steps = std::min(input.rows, input.cols);
  return hash_of_elements(input, band, steps,
                          [&](Index i) { return std::pair(i * input.rows / steps, i * input.cols / steps); });
}

}  // namespace

void InputHistory::Record::start_anew(bool was_a_loss) {
  constexpr Index kPenalty = 8, kNever = Index{1} << 40;
  if (was_a_loss) needed = std::min(kPenalty * needed, kNever);
  calls = 0;
  diagonal.reset();
  recurs = false;
}

// A full table keeps the inputs that it has. Replacing the oldest would lose all blocks of a very long cycle.
InputHistory::Record* InputHistory::record_for(Range extent) {
  constexpr std::size_t kMostRecords = 1 << 14;
  const Key key{extent.begin, extent.end};
  if (const auto found = records_.find(key); found != records_.end()) return &found->second;
  if (records_.size() == kMostRecords && since_pruned_.seconds() > kIdleSeconds / 4) {
    since_pruned_ = {};
    std::erase_if(records_, [](const auto& each) { return each.second.unseen.seconds() > kIdleSeconds; });
  }
  return records_.size() < kMostRecords ? &records_[key] : nullptr;
}

bool InputHistory::note(const Matrix& input, Band band) {
  const std::uint64_t sample = sample_of(input, band);
  std::unique_lock guard(lock_);
  Record* own = record_for(input.extent());
  if (own == nullptr) return false;
  own->unseen = {};
  if (std::exchange(own->sample, sample) != sample) own->start_anew(false);
  if (own->recurs || ++own->calls < own->needed - 1) return own->recurs;
  // The last two calls get a closer look.
  guard.unlock();
  const std::uint64_t diagonal = diagonal_of(input, band);
  guard.lock();
  own = record_for(input.extent());
  if (own == nullptr) return false;
  const std::optional<std::uint64_t> before = std::exchange(own->diagonal, diagonal);
  if (before && before != diagonal) own->start_anew(true);
  return own->recurs = before == diagonal;
}

bool InputHistory::recurs(Range extent) const {
  const std::lock_guard guard(lock_);
  const auto found = records_.find({extent.begin, extent.end});
  return found != records_.end() && found->second.recurs;
}

bool InputHistory::has_lost(Range extent) const {
  const std::lock_guard guard(lock_);
  const auto found = records_.find({extent.begin, extent.end});
  return found != records_.end() && found->second.needed > kLeastCalls;
}

Range InputHistory::array_around(Range extent, Range bounds, Index most_bytes) const {
  Range array = extent;
  // False once the inputs no longer touch.
  const auto join = [&](const auto& entry) {
    const auto& [begin, end] = entry.first;
    const Record& record = entry.second;
    if (begin > array.end || end < array.begin) return false;
    const Range joined{std::min(array.begin, begin), std::max(array.end, end)};
    // The other blocks are a turn behind.
    if (2 * record.calls >= record.needed && record.unseen.seconds() < kIdleSeconds && bounds.contains({begin, end}) &&
        joined.size() <= most_bytes)
      array = joined;
    return true;
  };
  const std::lock_guard guard(lock_);
  const auto own = records_.lower_bound({extent.begin, extent.end});
  for (auto next = own; next != records_.end() && join(*next);) ++next;
  for (auto next = std::make_reverse_iterator(own); next != records_.rend() && join(*next);) ++next;
  return array;
}

void InputHistory::start_anew(Range addresses, bool was_a_loss) {
  const std::lock_guard guard(lock_);
  for (auto& [key, record] : records_) {
    if (key.first >= addresses.end) break;
    if (key.second <= addresses.begin) continue;
    if (!was_a_loss) record.needed = kLeastCalls;
    record.start_anew(was_a_loss);
  }
}

}  // namespace gpublas::gpu
