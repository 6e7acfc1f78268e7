#include "gpu/reuse/watched_arrays.h"

#include <algorithm>
#include <cstring>

#include "core/stopwatch.h"

namespace gpublas::gpu {
namespace {

Index page_bytes() { return static_cast<Index>(os::WriteWatch::page_bytes()); }

const std::byte* at_address(Index address) {
  return reinterpret_cast<const std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// A device writes to pinned memory past the page tables, and a program may have pinned just a part.
bool is_pageable(Range addresses) {
  constexpr Index kStride = 64 << 10;
  bool is_all = locate(at_address(addresses.end - 1)).memory == Memory::pageable;
  for_each_step(addresses, kStride,
                [&](Range part) { is_all = is_all && locate(at_address(part.begin)).memory == Memory::pageable; });
  return is_all;
}

// The rest of the array may have been unmapped.
bool is_equal_within(Range extent, Index first, const std::vector<std::byte>& bytes) {
  const Range common = extent.within({first, first + std::ssize(bytes)});
  return common.size() == 0 || std::memcmp(at_address(common.begin), &bytes[common.begin - first], common.size()) == 0;
}

}  // namespace

bool WatchedArrays::suits(const Matrix& input, const Grain& grain) {
  constexpr Index kMostSpread = 4;
  return input.bytes() >= std::max(grain.chunk_bytes, 3 * page_bytes()) && input.ld >= input.rows &&
         input.extent().size() <= kMostSpread * input.bytes();
}

// Adding an array may replace others, so all that comes first.
void WatchedArrays::vouch_for(std::span<const Matrix> inputs) noexcept {
  tidy();
  for (const Matrix& input : inputs) {
    const Range extent = input.extent();
    if (holding(extent) == arrays_.end() && !add(extent)) regulars_.demote(extent, true);
  }
  for (const Matrix& input : inputs) {
    const auto array = holding(input.extent());
    if (array == arrays_.end()) continue;
    ++array->uses;
    if (is_unchanged(*array, input.extent())) {
      regulars_.note_copy(input.extent());
      executor_.vouch_for(input);
    } else {
      forget(*array, true);
      arrays_.erase(array);
    }
  }
  if (arrays_.empty()) watch_.stop();
}

void WatchedArrays::tidy() noexcept {
  std::erase_if(arrays_, [this](const Array& array) {
    if (executor_.has_spare(array.addresses)) return false;
    forget(array, true);
    return true;
  });
  if (arrays_.empty()) watch_.stop();
}

WatchedArrays::Place WatchedArrays::holding(Range extent) {
  return std::ranges::find_if(arrays_, [=](const Array& array) { return array.addresses.contains(extent); });
}

// Blocks of one matrix that interleave share a copy.
bool WatchedArrays::add(Range extent) try {
  Range all = extent;
  std::erase_if(arrays_, [&](const Array& other) {
    const bool is_unwritten = watch_.is_unwritten(other.pages.begin, other.pages.end);
    const bool overlaps = other.addresses.overlaps(extent);
    if (is_unwritten && !overlaps) return false;
    if (is_unwritten) all = {std::min(all.begin, other.addresses.begin), std::max(all.end, other.addresses.end)};
    forget(other, !is_unwritten);
    return true;
  });
  if (!is_pageable(all) || !watch_.admit(all.begin, all.end)) return false;
  const Range pages{round_up(all.begin, page_bytes()), all.end / page_bytes() * page_bytes()};
  const Array& array = arrays_.emplace_back(Array{
      all, pages, {at_address(all.begin), at_address(pages.begin)}, {at_address(pages.end), at_address(all.end)}});
  const std::array parts{Matrix::of_bytes(array.head.data(), std::ssize(array.head)),
                         Matrix::of_bytes(at_address(pages.begin), pages.size()),
                         Matrix::of_bytes(array.tail.data(), std::ssize(array.tail))};
  if (watch_.watch(pages.begin, pages.end) && executor_.add_spare(all, parts)) return true;
  watch_.unwatch(pages.begin, pages.end);
  arrays_.pop_back();
  return false;
} catch (const std::exception&) {
  return false;
}

// Small pages take several times as long to check as the GPU takes to read them, and huge ones next to no time.
bool WatchedArrays::is_unchanged(Array& array, Range extent) {
  constexpr double kWorthThreads = 200e-6;
  const Range touched{extent.begin / page_bytes() * page_bytes(), round_up(extent.end, page_bytes())};
  const Range pages = touched.within(array.pages);
  const Stopwatch watch;
  if (array.is_slow_to_check ? !is_unwritten_by_threads(pages) : !watch_.is_unwritten(pages.begin, pages.end))
    return false;
  array.is_slow_to_check = array.is_slow_to_check || watch.seconds() > kWorthThreads;
  return is_equal_within(extent, array.addresses.begin, array.head) &&
         is_equal_within(extent, array.pages.end, array.tail);
}

bool WatchedArrays::is_unwritten_by_threads(Range pages) {
  WorkerPool& pool = executor_.pool();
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

void WatchedArrays::forget(const Array& array, bool demotes) {
  // Rewriting watched pages takes as long as 35 products with a vector.
  constexpr Index kUsesThatRepay = 48;
  watch_.unwatch(array.pages.begin, array.pages.end);
  executor_.remove_spare(array.addresses);
  if (demotes) regulars_.demote(array.addresses, array.uses < kUsesThatRepay);
}

}  // namespace gpublas::gpu
