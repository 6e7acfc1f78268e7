// The proof that an array is as it was: its whole pages are watched, and its ends are compared.
#pragma once

#include <string>

#include "core/matrix.h"
#include "core/worker_pool.h"
#include "os/write_watch.h"

namespace gpublas::gpu {

struct WatchedBytes {
  // Whether watching its pages would show every write.
  static bool admit(os::WriteWatch& watch, Range addresses);

  // It must hold a whole page. The caller has the pages watched.
  explicit WatchedBytes(Range all);

  // Of the part within `extent`.
  bool is_unchanged(const os::WriteWatch& watch, Range extent, WorkerPool& pool);
  // It must come before any pages are admitted or watched, after which these may look unwritten.
  void mark_if_stale(const os::WriteWatch& watch) { is_stale |= !watch.is_unwritten(pages.begin, pages.end); }

  Range addresses;
  Range pages;
  // What lies before and after those. It shares its pages with other data.
  std::string head, tail;
  bool is_slow_to_check = false;
  bool is_stale = false;
};

}  // namespace gpublas::gpu
