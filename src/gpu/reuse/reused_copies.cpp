// When an array gets a copy that nobody has asked for, how far that reaches, and when it goes.
#include <algorithm>
#include <limits>

#include "gpu/reuse/copies.h"
#include "os/threads.h"

namespace gpublas::gpu {
namespace {

constexpr Index kBoundless = std::numeric_limits<Index>::max();

std::optional<Range> mappings_of(Range extent) {
  const std::optional<os::Pages> found = os::WriteWatch::mappings_of(as_pages(extent));
  return found ? std::optional(Range{static_cast<Index>(found->begin), static_cast<Index>(found->end)}) : std::nullopt;
}

}  // namespace

// A check covers the gaps between columns too.
bool ReuseRules::admit(const Matrix& input) const {
  constexpr Index kMostSpread = 4;
  return input.bytes() >= std::max(least_bytes, 3 * page_bytes()) && input.ld >= input.rows &&
         input.extent().size() <= kMostSpread * input.bytes();
}

bool Copies::is_reused(const Matrix& input, Band band, const ReuseRules& rules, bool counts) noexcept try {
  if (!rules.admit(input)) return false;
  if (const CopyPointer copy = reused_for(input)) {
    const std::lock_guard guard(lock_);
    const auto expects = [&](const auto& each) { return each.second->expects({input, band}); };
    if (copy->replicas.empty() || std::ranges::any_of(copy->replicas, expects)) return true;
  }
  return counts && history_.note(input, band) && (rules.is_forced || budget_.is_left()) &&
         seems_watchable(input.extent(), rules);
} catch (const std::bad_alloc&) {
  return false;
}

// So that the GPU is not started for a copy that cannot be had. The answer that counts comes as the pages are watched.
bool Copies::seems_watchable(Range extent, const ReuseRules& rules) {
  constexpr std::size_t kMostMappings = 64;
  {
    const std::lock_guard guard(lock_);
    if (std::ranges::any_of(watchable_, [=](Range mapping) { return mapping.contains(extent); })) return true;
  }
  const Changing changing(changes_lock_, std::try_to_lock);
  if (!changing) return false;
  const os::CallerShielded shielded;
  const Stopwatch spent;
  std::optional<Range> mapping = mappings_of(extent);
  if (mapping && watch_.process_obstacle(rules.pins) != nullptr) mapping.reset();
  if (!mapping) history_.start_anew(history_.array_around(extent, {0, kBoundless}, kBoundless), true);
  budget_.add(-spent.seconds() / rules.callers);
  const std::lock_guard guard(lock_);
  if (watchable_.size() == kMostMappings) watchable_.clear();
  if (mapping) watchable_.push_back(*mapping);
  return mapping.has_value();
}

Copies::CopyPointer Copies::add_reused(Executor& executor, const Matrix& input, const ReuseRules& rules) {
  // While another thread adds a copy, an input that is sent in less time than that takes does not wait.
  constexpr double kSecondsToAdd = 1e-3;
  Changing changing(changes_lock_, std::defer_lock);
  if (static_cast<double>(input.bytes()) > kSecondsToAdd * executor.resources().rates.link) changing.lock();
  if (!changing && !changing.try_lock()) return nullptr;
  Index room = kBoundless;
  const auto ask_room = [&](DeviceState& state) {
    note_address_space(changing, state);
    room = std::min(room, state.room_for_copies());
    return true;
  };
  const Stopwatch spent;
  if (CopyPointer added = reused_for(input)) return added;
  if (!executor.for_each_device(std::cref(ask_room))) return nullptr;
  remove_dropped(changing);
  if (!history_.recurs(input.extent())) return nullptr;

  // The rest is left for the operands that travel.
  const std::optional<Range> span = span_for(input, room / 4 * 3);
  auto copy = std::make_shared<Copy>();
  copy->addresses = span.value_or(input.extent());
  for (const CopyPointer& other : all()) {
    if (span && other->addresses.overlaps(*span)) other->is_dropped = true;
  }
  remove_dropped(changing);
  const bool is_watched = span && watch(changing, *copy, rules.pins);
  credit(*copy, -spent.seconds() / rules.callers);
  if (!is_watched) {
    history_.start_anew(copy->addresses, true);
    remove_dropped(changing);
    const std::lock_guard guard(lock_);
    watchable_.clear();
    return nullptr;
  }
  const std::lock_guard guard(lock_);
  reused_.emplace(copy->addresses.end, copy);
  has_reused_ = true;
  return copy;
}

// The addresses for this input's copy. They overlap only those copies that the input does, which must be reused ones.
std::optional<Range> Copies::span_for(const Matrix& input, Index room) const {
  const Range extent = input.extent();
  std::optional<Range> bounds = mappings_of(extent);
  if (!bounds) return std::nullopt;
  Range span = extent, before;
  for (const CopyPointer& copy : all()) {
    const Range other = copy->addresses;
    if (other.overlaps(extent)) {
      if (copy->is_named) return std::nullopt;
      span = {std::min(span.begin, other.begin), std::max(span.end, other.end)};
    } else if (other.end <= extent.begin) {
      if (other.end >= bounds->begin) before = copy->is_named ? Range() : other;
      bounds->begin = std::max(bounds->begin, other.end);
    } else {
      bounds->end = std::min(bounds->end, other.begin);
    }
  }
  const Range array = history_.array_around(extent, *bounds, room);
  // A program that goes through an array block by block would otherwise need a new copy for each. But the guess may
  // reach past the array, into memory that is written.
  const bool reads_ahead = before.end == array.begin && array.end == extent.end && !history_.has_lost(extent);
  const Index most_ahead =
      std::min({2 * (extent.begin - before.begin), bounds->end - extent.begin, room - array.size()});
  const Index ahead = reads_ahead ? most_ahead / extent.size() * extent.size() : 0;
  span = {std::min(span.begin, array.begin), std::max({span.end, array.end, extent.begin + ahead})};
  return (extent.begin - span.begin) % input.element_size == 0 ? span : extent;
}

std::optional<double> Copies::sweep() noexcept {
  constexpr double kPauseOverScan = 100;
  const Stopwatch spent;
  bool has_dropped = false;
  for (Index end = 0;;) {
    std::unique_lock guard(lock_);
    const auto next = reused_.upper_bound(end);
    if (next == reused_.end()) break;
    const CopyPointer copy = next->second;
    end = next->first;
    if (copy->is_held()) copy->unused = {};
    const bool is_idle = copy->unused.seconds() > kIdleSeconds;
    guard.unlock();
    const os::Pages pages = as_pages(copy->watched);
    if (is_idle) copy->is_dropped = true;
    if (!is_idle && watch_.seems_written(pages) && !watch_.is_protected(pages)) drop_written(*copy);
    has_dropped = has_dropped || copy->is_dropped;
  }
  // One scan may have been held up.
  const double pause = pause_ = std::clamp(kPauseOverScan * spent.seconds(), kShortestPause, 2 * pause_);
  if (has_dropped) remove_dropped(Changing(changes_lock_));
  if (has_reused_) return pause;
  has_sweeper_ = false;
  return needs_sweeper() ? std::optional(pause) : std::nullopt;
}

void Copies::drop_reused() noexcept {
  const Changing changing(changes_lock_);
  std::unique_lock guard(lock_);
  for (const auto& [end, copy] : reused_) {
    if (!copy->is_held()) copy->is_dropped = true;
  }
  guard.unlock();
  remove_dropped(changing);
}

}  // namespace gpublas::gpu
