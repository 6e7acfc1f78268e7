// The proof that an array is as it was. Either its whole pages are watched and its ends are compared, or it is read
// again and checksums are compared.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "core/matrix.h"
#include "core/worker_pool.h"
#include "os/write_watch.h"

namespace gpublas::gpu {

Index page_bytes();
Range whole_pages_in(Range addresses);
inline os::Pages as_pages(Range range) {
  return {static_cast<std::uintptr_t>(range.begin), static_cast<std::uintptr_t>(range.end)};
}
Matrix bytes_at(Range addresses);

// Any thread may use it.
class ChangeDetector {
 public:
  virtual ~ChangeDetector() = default;
  // Of a part of the array. May throw std::bad_alloc.
  virtual bool is_unchanged(Range part, WorkerPool& pool) = 0;
};

// It reads nothing beyond the pages that it is asked about, since the program may have freed the rest. So an end counts
// as unchanged since the first question about it.
class WatchedPages final : public ChangeDetector {
 public:
  // The caller has the array's whole pages watched.
  WatchedPages(const os::WriteWatch& watch, Range addresses);
  bool is_unchanged(Range part, WorkerPool& pool) override;

 private:
  // It shares its page with other data.
  struct End {
    Range addresses;
    std::string bytes{};
  };

  bool is_unwritten(Range pages, WorkerPool& pool);
  bool is_equal(End& end, Range part);

  const os::WriteWatch& watch_;
  Range pages_;
  std::mutex ends_lock_;
  End head_, tail_;
  std::atomic<bool> is_slow_to_check_{false};
};

class Checksums final : public ChangeDetector {
 public:
  Checksums(Range addresses, WorkerPool& pool);
  bool is_unchanged(Range part, WorkerPool& pool) override;

 private:
  [[nodiscard]] std::size_t checksum_of(Index block) const;

  Range addresses_;
  std::vector<std::size_t> checksums_;
};

}  // namespace gpublas::gpu
