// The random values of a case's operands.
#pragma once

#include <thread>
#include <vector>

#include "core/matrix.h"
#include "os/machine.h"

namespace gpublas::problems {

enum Seed : std::uint8_t { kSeedA, kSeedB, kSeedC, kSeedProbe };

// Uniform in [-1, 1), and a function of the position alone, so that the old output need not be kept.
inline double uniform(Seed seed, Index position) {
  std::uint64_t bits = (static_cast<std::uint64_t>(position) * 4 + seed + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL;
  bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL;
  return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
}

template <class T>
T random_element(Seed seed, Index position) {
  if constexpr (is_complex(kPrecisionOf<T>)) {
    return {random_element<Real<T>>(seed, 2 * position), random_element<Real<T>>(seed, 2 * position + 1)};
  } else {
    return static_cast<T>(uniform(seed, position));
  }
}

void in_parallel(Index count, auto work) {
  constexpr Index kLeastShare = 64;
  if (count <= kLeastShare) return work(Range{0, count});
  const Index share = std::max(kLeastShare, ceil_div(count, os::allowed_cpus()));
  std::vector<std::jthread> threads;
  for (Index first = 0; first < count; first += share)
    threads.emplace_back(work, Range{first, std::min(first + share, count)});
}

}  // namespace gpublas::problems
