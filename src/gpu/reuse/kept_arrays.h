// The arrays that the program has named with gpublas_keep. An executor holds each as it holds a promised one, but the
// copy is checked before every use: by watching its pages, or where that cannot be done by reading it.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "gpu/executor.h"
#include "gpu/reuse/watched_bytes.h"

namespace gpublas::gpu {

class KeptArrays {
 public:
  explicit KeptArrays(os::WriteWatch& watch) : watch_(watch) {}

  [[nodiscard]] bool empty() const { return arrays_.empty(); }
  [[nodiscard]] bool overlap(Range addresses) const;
  void mark_stale();

  // Before the copy is made. May throw std::bad_alloc.
  void add(Range addresses, WorkerPool& pool);
  void remove(const void* array);
  // Of those that hold this input, it gives up the copies in which the input differs.
  void check(Range extent, Executor& executor);

 private:
  struct Array {
    Range addresses;
    std::optional<WatchedBytes> watched{};
    std::vector<std::size_t> checksums{};  // otherwise, one for each block
  };

  bool is_unchanged(Array& array, Range extent, WorkerPool& pool) const;

  os::WriteWatch& watch_;
  std::list<Array> arrays_;
};

}  // namespace gpublas::gpu
