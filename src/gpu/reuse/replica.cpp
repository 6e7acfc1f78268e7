#include "gpu/reuse/replica.h"

#include <algorithm>

#include "core/backoff.h"

namespace gpublas::gpu {

bool Part::contains(const Part& other) const {
  const Matrix& inner = other.matrix;
  if (!matrix.extent().contains(inner.extent())) return false;
  if (matrix.contiguous() && band.surrounds(matrix.whole())) return true;
  if (inner.element_size != matrix.element_size || inner.ld != matrix.ld) return false;
  const Index offset = (inner.data - matrix.data) / matrix.element_size;
  const Index row = offset % matrix.ld, col = offset / matrix.ld;
  const Region region{{row, row + inner.rows}, {col, col + inner.cols}};
  const Band allowed = band.from(region);
  return matrix.whole().contains(region) && allowed.lowest <= std::max(other.band.lowest, 1 - inner.cols) &&
         std::min(other.band.highest, inner.rows - 1) <= allowed.highest;
}

const Replica::Filled* Replica::filled_with(const Part& part) const {
  // The nearest comes first, and is the very part as a rule.
  const auto found = std::find_if(std::make_reverse_iterator(filled_.upper_bound(part.matrix.data)), filled_.rend(),
                                  [&](const auto& each) { return each.second.part.contains(part); });
  return found != filled_.rend() ? &found->second : nullptr;
}

bool Replica::expects(const Part& part) const {
  const std::lock_guard guard(lock_);
  return unsent_bytes_ > 0 || filled_with(part) != nullptr;
}

Replica::Filling Replica::fill(const Part& part, const std::function<void(const Matrix&, const Matrix&)>& send) {
  if (has_failed_) return Filling::failed;
  std::unique_lock guard(lock_);
  if (const Filled* known = filled_with(part)) {
    guard.unlock();
    if (known->has_arrived) return Filling::was_there;
    for (Backoff backoff; !known->has_arrived && !has_failed_;) backoff.pause();
    return known->has_arrived ? Filling::awaited : Filling::failed;
  }
  // A part that was not expected has recurred. The array may now be cut in another way, and the other parts follow.
  if (unsent_bytes_ <= 0) unsent_bytes_ = addresses_.size();
  unsent_bytes_ -= part.matrix.bytes();
  Filled& own = filled_.emplace(part.matrix.data, part)->second;
  guard.unlock();
  try {
    Matrix on_device = part.matrix;
    on_device.data = address_of(part.matrix.data);
    send(part.matrix, on_device);
  } catch (...) {
    has_failed_ = memory_.slab->is_spoilt = true;
    throw;
  }
  own.has_arrived = true;
  return Filling::sent;
}

}  // namespace gpublas::gpu
