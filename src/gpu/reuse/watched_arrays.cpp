#include "gpu/reuse/watched_arrays.h"

#include <algorithm>
#include <limits>

#include "core/stopwatch.h"
#include "gpu/reuse/pages.h"

namespace gpublas::gpu {
namespace {

Matrix as_matrix(std::string_view bytes) { return Matrix::of_bytes(bytes.data(), std::ssize(bytes)); }

// A device writes to pinned memory past the page tables, and a program may have pinned just a part.
bool is_pageable(Range addresses) {
  constexpr Index kStride = 64 << 10;
  const auto is_at = [](Index address) {
    return locate(as_matrix(bytes_at({address, address + 1})).data).memory == Memory::pageable;
  };
  bool is_all = is_at(addresses.end - 1);
  for_each_step(addresses, kStride, [&](Range part) { is_all = is_all && is_at(part.begin); });
  return is_all;
}

// The rest of the array may have been unmapped.
bool is_equal_within(Range extent, Index first, std::string_view bytes) {
  const Range common = extent.within({first, first + std::ssize(bytes)});
  return common.size() == 0 || bytes_at(common) == bytes.substr(common.begin - first, common.size());
}

}  // namespace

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
  if (arrays_.empty() && trials_.empty()) watch_.stop();
}

// It must come before any pages are admitted, after which those that have been moved may look unwritten.
void WatchedArrays::mark_stale() {
  for (Array& array : arrays_) array.is_stale |= !watch_.is_unwritten(array.pages.begin, array.pages.end);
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
    array->is_stale |= !is_unchanged(*array, input.extent(), executor.pool());
    if (array->is_stale) continue;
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
  if (!is_pageable(all) || !watch_.admit(all.begin, all.end)) return false;
  const Range pages = whole_pages_in(all);
  const Array& array = arrays_.emplace_back(
      Array{all, pages, std::string(bytes_at({all.begin, pages.begin})), std::string(bytes_at({pages.end, all.end}))});
  const std::array parts{as_matrix(array.head), as_matrix(bytes_at(pages)), as_matrix(array.tail)};
  if (watch_.watch(pages.begin, pages.end) && executor.add_spare(all, parts)) return true;
  watch_.unwatch(pages.begin, pages.end);
  arrays_.pop_back();
  return false;
} catch (const std::exception&) {
  return false;
}

// Small pages take several times as long to check as the GPU takes to read them, and huge ones next to no time.
bool WatchedArrays::is_unchanged(Array& array, Range extent, WorkerPool& pool) {
  constexpr double kWorthThreads = 200e-6;
  const Range touched{extent.begin / page_bytes() * page_bytes(), round_up(extent.end, page_bytes())};
  const Range pages = touched.within(array.pages);
  const Stopwatch watch;
  if (array.is_slow_to_check ? !is_unwritten_by_threads(pages, pool) : !watch_.is_unwritten(pages.begin, pages.end))
    return false;
  array.is_slow_to_check = array.is_slow_to_check || watch.seconds() > kWorthThreads;
  return is_equal_within(extent, array.addresses.begin, array.head) &&
         is_equal_within(extent, array.pages.end, array.tail);
}

bool WatchedArrays::is_unwritten_by_threads(Range pages, WorkerPool& pool) {
  const int threads = pool.workers() + 1;
  const Index length = round_up(ceil_div(pages.size(), threads), page_bytes());
  std::atomic<bool> is_protected = true;
  const auto check = [&](Index part) {
    const Index first = pages.begin + part * length;
    if (!watch_.is_protected(first, std::min(first + length, pages.end))) is_protected = false;
  };
  pool.fork_and_join(
      ceil_div(pages.size(), length), threads,
      [](const void* body, Index part) { (*static_cast<decltype(&check)>(body))(part); }, &check);
  return is_protected && watch_.is_ours(pages.begin, pages.end);
}

}  // namespace gpublas::gpu
