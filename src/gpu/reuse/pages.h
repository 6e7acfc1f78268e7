// How an array's addresses fall on pages, and what checking them takes.
#pragma once

#include <string_view>

#include "core/matrix.h"
#include "core/worker_pool.h"
#include "os/write_watch.h"

namespace gpublas::gpu {

inline Index page_bytes() { return static_cast<Index>(os::WriteWatch::page_bytes()); }

inline Range whole_pages_in(Range addresses) {
  return {round_up(addresses.begin, page_bytes()), addresses.end / page_bytes() * page_bytes()};
}

inline std::string_view bytes_at(Range addresses) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<const char*>(addresses.begin), static_cast<std::size_t>(addresses.size())};
}

inline Matrix as_matrix(std::string_view bytes) { return Matrix::of_bytes(bytes.data(), std::ssize(bytes)); }

// The pool's idle threads share the parts.
template <class Test>
bool holds_for_all(Index parts, WorkerPool& pool, Test test) {
  std::atomic<bool> holds = true;
  const auto check = [&](Index part) {
    if (holds && !test(part)) holds = false;
  };
  pool.fork_and_join(
      parts, pool.workers() + 1, [](const void* body, Index part) { (*static_cast<decltype(&check)>(body))(part); },
      &check);
  return holds;
}

}  // namespace gpublas::gpu
