// Where a thread keeps what each small call needs: in a table, at a place that follows from its identity.
//
// A thread-local variable would cost a call to the loader. One of the initial-exec kind would not, but a single one
// puts all of a library's into the small reserve that plugins share, and then one of them fails to load.
#pragma once

#include <cstddef>

#include "os/native.h"

// For assembly code too.
#define GPUBLAS_SHARD_FACTOR 0x9E3779B97F4A7C15
#define GPUBLAS_SHARD_SHIFT 55

namespace gpublas::os {

inline constexpr std::size_t kShards = std::size_t{1} << (64 - GPUBLAS_SHARD_SHIFT);

// Threads may share one. The first to come owns it, and the others must make do with something slower.
inline std::size_t shard_of_thread() {
  return std::uint64_t{thread_identity()} * GPUBLAS_SHARD_FACTOR >> GPUBLAS_SHARD_SHIFT;
}

}  // namespace gpublas::os
