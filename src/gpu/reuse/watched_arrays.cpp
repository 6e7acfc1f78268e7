#include "gpu/reuse/watched_arrays.h"

#include <algorithm>
#include <limits>

#include "core/stopwatch.h"
#include "gpu/reuse/pages.h"

namespace gpublas::gpu {

bool WatchedArrays::suits(const Matrix& input, const Grain& grain) {
  constexpr Index kMostSpread = 4;
  return input.bytes() >= std::max(grain.chunk_bytes, 3 * page_bytes()) && input.ld >= input.rows &&
         input.extent().size() <= kMostSpread * input.bytes();
}

void WatchedArrays::forget_if(Executor& executor, auto is_to_go) {
  std::erase_if(arrays_, [&](const Array& array) {
    const bool is_lost = array.is_stale || !executor.has_spare(array.addresses);
    if (!is_lost && !is_to_go(array)) return false;
    watch_.unwatch(array.pages.begin, array.pages.end);
    executor.remove_spare(array.addresses);
    if (is_lost) regulars_.demote(array.addresses, array.uses < Regulars::kUsesThatRepay);
    return true;
  });
}

void WatchedArrays::forget_lost(Executor& executor) {
  forget_if(executor, [](const Array& /*array*/) { return false; });
}

void WatchedArrays::stop_if_idle() {
  if (arrays_.empty() && trials_.empty() && kept_.empty()) watch_.stop();
}

void WatchedArrays::mark_stale() {
  for (Array& array : arrays_) array.mark_if_stale(watch_);
  kept_.mark_stale();
}

// A promise displaces all spare copies. Their pages must be let go before the array's are watched.
bool WatchedArrays::keep(Executor& executor, const Matrix& bytes) noexcept {
  const std::lock_guard guard(lock_);
  bool is_held = false;
  try {
    if (bytes.rows > executor.resources().memory) return false;
    forget_if(executor, [](const Array& /*array*/) { return true; });
    trials_.end(bytes.extent());
    mark_stale();
    kept_.add(bytes.extent(), executor.pool());
    is_held = executor.promise(bytes);
  } catch (const std::exception&) {
    executor.release(bytes.data);
  }
  if (!is_held) kept_.remove(bytes.data);
  stop_if_idle();
  return is_held;
}

void WatchedArrays::stop_keeping(const void* array) noexcept {
  const std::lock_guard guard(lock_);
  kept_.remove(array);
  stop_if_idle();
}

void WatchedArrays::check_kept(Executor& executor, Range extent) noexcept {
  const std::lock_guard guard(lock_);
  kept_.check(extent, executor);
  stop_if_idle();
}

bool WatchedArrays::try_out(Range extent, bool at_any_cost) noexcept {
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard) return false;
  const Trials::Verdict verdict = step_of_trial(extent, at_any_cost);
  if (verdict == Trials::Verdict::passed) regulars_.promote(extent);
  if (verdict == Trials::Verdict::failed) regulars_.demote(extent, true);
  stop_if_idle();
  return verdict == Trials::Verdict::passed;
}

// Protecting an array's pages again would hide what has been written to them.
Trials::Verdict WatchedArrays::step_of_trial(Range extent, bool at_any_cost) try {
  if (std::ranges::any_of(arrays_, [=](const Array& array) { return array.addresses.overlaps(extent); }))
    return Trials::Verdict::passed;
  if (kept_.overlap(extent)) return Trials::Verdict::failed;
  if (trials_.includes(extent)) return trials_.advance(extent);
  if (!at_any_cost && !trials_.can_afford_another()) return Trials::Verdict::open;
  const Stopwatch spent;
  mark_stale();
  const bool is_open = watch_.admit(extent.begin, extent.end) && trials_.begin(extent);
  trials_.charge(spent.seconds());
  return is_open ? Trials::Verdict::open : Trials::Verdict::failed;
} catch (const std::exception&) {
  return Trials::Verdict::failed;
}

void WatchedArrays::end_trials() noexcept {
  const std::lock_guard guard(lock_);
  trials_.end({0, std::numeric_limits<Index>::max()});
  stop_if_idle();
}

bool WatchedArrays::has_copy_of(const Matrix& input) noexcept {
  const std::lock_guard guard(lock_);
  return holding(input.extent()) != arrays_.end();
}

// Adding an array may replace others, so all that comes first.
void WatchedArrays::vouch_for(Executor& executor, std::span<const Matrix> inputs) noexcept {
  const std::lock_guard guard(lock_);
  forget_lost(executor);
  for (const Matrix& input : inputs) {
    const Range extent = input.extent();
    if (holding(extent) == arrays_.end() && !add(executor, extent)) regulars_.demote(extent, true);
  }
  for (const Matrix& input : inputs) {
    const auto array = holding(input.extent());
    if (array == arrays_.end()) continue;
    ++array->uses;
    if (!array->is_unchanged(watch_, input.extent(), executor.pool())) continue;
    regulars_.note_copy(input.extent());
    executor.vouch_for(input);
  }
  forget_lost(executor);
  stop_if_idle();
}

void WatchedArrays::tidy(Executor& executor) noexcept {
  const std::lock_guard guard(lock_);
  forget_lost(executor);
  stop_if_idle();
}

WatchedArrays::Place WatchedArrays::holding(Range extent) {
  return std::ranges::find_if(arrays_, [=](const Array& array) { return array.addresses.contains(extent); });
}

// Blocks of one matrix that interleave share a copy.
bool WatchedArrays::add(Executor& executor, Range extent) try {
  Range all = extent;
  mark_stale();
  forget_if(executor, [&](const Array& other) {
    if (!other.addresses.overlaps(extent)) return false;
    all = {std::min(all.begin, other.addresses.begin), std::max(all.end, other.addresses.end)};
    return true;
  });
  trials_.end(all);
  if (kept_.overlap(all) || !WatchedBytes::admit(watch_, all)) return false;
  const Array& array = arrays_.emplace_back(Array{WatchedBytes(all)});
  const Range pages = array.pages;
  const std::array parts{as_matrix(array.head), as_matrix(bytes_at(pages)), as_matrix(array.tail)};
  if (watch_.watch(pages.begin, pages.end) && executor.add_spare(all, parts)) return true;
  watch_.unwatch(pages.begin, pages.end);
  arrays_.pop_back();
  return false;
} catch (const std::exception&) {
  return false;
}

}  // namespace gpublas::gpu
