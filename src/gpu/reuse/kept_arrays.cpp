#include "gpu/reuse/kept_arrays.h"

#include <algorithm>

#include "gpu/reuse/pages.h"

namespace gpublas::gpu {
namespace {

constexpr Index kBlockBytes = 256 << 10;

std::size_t checksum_of(Range addresses, Index block) {
  const Index first = addresses.begin + block * kBlockBytes;
  return std::hash<std::string_view>()(bytes_at({first, std::min(first + kBlockBytes, addresses.end)}));
}

}  // namespace

bool KeptArrays::overlap(Range addresses) const {
  return std::ranges::any_of(arrays_, [=](const Array& array) { return array.addresses.overlaps(addresses); });
}

void KeptArrays::mark_stale() {
  for (Array& array : arrays_) {
    if (array.watched) array.watched->mark_if_stale(watch_);
  }
}

void KeptArrays::add(Range addresses, WorkerPool& pool) {
  Array& array = arrays_.emplace_back(Array{addresses});
  const Range pages = whole_pages_in(addresses);
  if (pages.size() > 0 && WatchedBytes::admit(watch_, addresses) && watch_.watch(pages.begin, pages.end)) {
    array.watched.emplace(addresses);
    return;
  }
  array.checksums.resize(ceil_div(addresses.size(), kBlockBytes));
  holds_for_all(std::ssize(array.checksums), pool, [&](Index block) {
    array.checksums[block] = checksum_of(addresses, block);
    return true;
  });
}

void KeptArrays::remove(const void* array) {
  const auto found = std::ranges::find(arrays_, reinterpret_cast<std::intptr_t>(array),
                                       [](const Array& each) { return each.addresses.begin; });
  if (found == arrays_.end()) return;
  const Range pages = found->watched ? found->watched->pages : Range();
  arrays_.erase(found);
  // Another array in the same pages would look written.
  if (pages.size() > 0 && !overlap(pages)) watch_.unwatch(pages.begin, pages.end);
}

void KeptArrays::check(Range extent, Executor& executor) {
  for (auto next = arrays_.begin(); next != arrays_.end();) {
    Array& array = *next++;
    if (extent.size() == 0 || !array.addresses.contains(extent) || is_unchanged(array, extent, executor.pool()))
      continue;
    const void* first = bytes_at(array.addresses).data();
    executor.release(first);
    remove(first);
  }
}

bool KeptArrays::is_unchanged(Array& array, Range extent, WorkerPool& pool) const {
  if (array.watched) return array.watched->is_unchanged(watch_, extent, pool);
  const Index first = (extent.begin - array.addresses.begin) / kBlockBytes;
  return holds_for_all(ceil_div(extent.end - array.addresses.begin, kBlockBytes) - first, pool,
                       [&](Index i) { return array.checksums[first + i] == checksum_of(array.addresses, first + i); });
}

}  // namespace gpublas::gpu
