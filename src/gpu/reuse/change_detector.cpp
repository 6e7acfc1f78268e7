#include "gpu/reuse/change_detector.h"

#include <string_view>

#include "core/stopwatch.h"

namespace gpublas::gpu {
namespace {

constexpr Index kChecksumBytes = 256 << 10;

std::string_view text_at(Range addresses) {
  return {reinterpret_cast<const char*>(bytes_at(addresses).data), static_cast<std::size_t>(addresses.size())};
}

// The pool's idle threads share the parts.
template <class Test>
bool holds_for_all(Index parts, WorkerPool& pool, Test test) {
  if (parts == 1) return test(0);
  std::atomic<bool> holds = true;
  const auto check = [&](Index part) {
    if (holds && !test(part)) holds = false;
  };
  pool.fork_and_join(
      parts, pool.workers() + 1, [](const void* body, Index part) { (*static_cast<decltype(&check)>(body))(part); },
      &check);
  return holds;
}

}  // namespace

Index page_bytes() { return static_cast<Index>(os::WriteWatch::page_bytes()); }

Range whole_pages_in(Range addresses) {
  return {round_up(addresses.begin, page_bytes()), addresses.end / page_bytes() * page_bytes()};
}

Matrix bytes_at(Range addresses) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return Matrix::of_bytes(reinterpret_cast<const void*>(addresses.begin), addresses.size());
}

WatchedPages::WatchedPages(const os::WriteWatch& watch, Range addresses)
    : watch_(watch),
      pages_(whole_pages_in(addresses)),
      head_{{addresses.begin, pages_.begin}},
      tail_{{pages_.end, addresses.end}} {}

bool WatchedPages::is_unchanged(Range part, WorkerPool& pool) {
  const Range pages = Range{part.begin / page_bytes() * page_bytes(), round_up(part.end, page_bytes())}.within(pages_);
  return (pages.size() == 0 || is_unwritten(pages, pool)) && is_equal(head_, part) && is_equal(tail_, part);
}

// Small pages take several times as long to check as the GPU takes to read them, and huge ones next to no time.
bool WatchedPages::is_unwritten(Range pages, WorkerPool& pool) {
  constexpr double kWorthThreads = 200e-6;
  constexpr Index kLeastPagesEach = 2048;
  const Index parts = is_slow_to_check_ ? pool.workers() + 1 : 1;
  const Index length = std::max(ceil_div(pages.size() / page_bytes(), parts), kLeastPagesEach) * page_bytes();
  const Stopwatch spent;
  const bool is_protected = holds_for_all(ceil_div(pages.size(), length), pool, [&](Index part) {
    const Index first = pages.begin + part * length;
    return watch_.is_protected(as_pages({first, std::min(first + length, pages.end)}));
  });
  if (parts == 1) is_slow_to_check_ = spent.seconds() > kWorthThreads;
  return is_protected && watch_.is_ours(as_pages(pages));
}

bool WatchedPages::is_equal(End& end, Range part) {
  const Range common = part.within(end.addresses);
  if (common.size() == 0) return true;
  const std::lock_guard guard(ends_lock_);
  if (end.bytes.empty()) end.bytes = text_at(end.addresses);
  return text_at(common) == std::string_view(end.bytes).substr(common.begin - end.addresses.begin, common.size());
}

Checksums::Checksums(Range addresses, WorkerPool& pool)
    : addresses_(addresses), checksums_(ceil_div(addresses.size(), kChecksumBytes)) {
  holds_for_all(std::ssize(checksums_), pool, [this](Index block) {
    checksums_[block] = checksum_of(block);
    return true;
  });
}

bool Checksums::is_unchanged(Range part, WorkerPool& pool) {
  const Index first = (part.begin - addresses_.begin) / kChecksumBytes;
  return holds_for_all(ceil_div(part.end - addresses_.begin, kChecksumBytes) - first, pool,
                       [&](Index i) { return checksums_[first + i] == checksum_of(first + i); });
}

std::size_t Checksums::checksum_of(Index block) const {
  const Index first = addresses_.begin + block * kChecksumBytes;
  return std::hash<std::string_view>()(text_at({first, std::min(first + kChecksumBytes, addresses_.end)}));
}

}  // namespace gpublas::gpu
