// How an array's addresses fall on pages.
#pragma once

#include <string_view>

#include "core/matrix.h"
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

}  // namespace gpublas::gpu
