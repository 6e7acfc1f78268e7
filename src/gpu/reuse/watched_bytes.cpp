#include "gpu/reuse/watched_bytes.h"

#include "core/stopwatch.h"
#include "gpu/device.h"
#include "gpu/reuse/pages.h"

namespace gpublas::gpu {
namespace {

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

bool is_unwritten_by_threads(const os::WriteWatch& watch, Range pages, WorkerPool& pool) {
  const Index length = round_up(ceil_div(pages.size(), pool.workers() + 1), page_bytes());
  const auto is_protected = [&](Index part) {
    const Index first = pages.begin + part * length;
    return watch.is_protected(first, std::min(first + length, pages.end));
  };
  return holds_for_all(ceil_div(pages.size(), length), pool, is_protected) && watch.is_ours(pages.begin, pages.end);
}

}  // namespace

bool WatchedBytes::admit(os::WriteWatch& watch, Range addresses) {
  return is_pageable(addresses) && watch.admit(addresses.begin, addresses.end);
}

WatchedBytes::WatchedBytes(Range all)
    : addresses(all),
      pages(whole_pages_in(all)),
      head(bytes_at({all.begin, pages.begin})),
      tail(bytes_at({pages.end, all.end})) {}

// Small pages take several times as long to check as the GPU takes to read them, and huge ones next to no time.
bool WatchedBytes::is_unchanged(const os::WriteWatch& watch, Range extent, WorkerPool& pool) {
  constexpr double kWorthThreads = 200e-6;
  const Range touched =
      Range{extent.begin / page_bytes() * page_bytes(), round_up(extent.end, page_bytes())}.within(pages);
  const Stopwatch spent;
  if (touched.size() > 0 && !is_stale) {
    is_stale = is_slow_to_check ? !is_unwritten_by_threads(watch, touched, pool)
                                : !watch.is_unwritten(touched.begin, touched.end);
  }
  is_slow_to_check = is_slow_to_check || spent.seconds() > kWorthThreads;
  is_stale = is_stale || !is_equal_within(extent, addresses.begin, head) || !is_equal_within(extent, pages.end, tail);
  return !is_stale;
}

}  // namespace gpublas::gpu
