#include "gpu/reuse/regulars.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpublas::gpu {
namespace {

// It spares an array that is rewritten between calls the cost of being watched.
std::uint64_t sample_of(const Matrix& input) {
  constexpr std::uint64_t kElements = 32, kScatter = 0x9E3779B97F4A7C15;
  std::uint64_t sample = 0;
  for (std::uint64_t i = 0; i < kElements; ++i) {
    const auto element = static_cast<Index>((i * kScatter >> 8) % (input.rows * input.cols));
    std::uint64_t bits = 0;
    std::memcpy(&bits, input.address(element % input.rows, element / input.rows),
                std::min<std::size_t>(input.element_size, sizeof bits));
    sample = (sample ^ bits ^ (sample >> 32)) * kScatter;
  }
  return sample;
}

}  // namespace

// False if another thread holds them for too long, as it may for ever in a forked child.
bool Regulars::with_records(auto use) {
  constexpr int kAttempts = 1024;
  for (int attempt = 0; is_held_.test_and_set(std::memory_order_acquire); ++attempt) {
    if (attempt == kAttempts) return false;
  }
  const bool result = use();
  is_held_.clear(std::memory_order_release);
  return result;
}

void Regulars::Record::start_anew(bool was_a_loss) {
  constexpr Index kPenalty = 8, kNever = Index{1} << 40;
  if (was_a_loss) needed = std::min(kPenalty * needed, kNever);
  sightings = 0;
  has_passed = has_copy = false;
}

Regulars::Standing Regulars::note(const Matrix& input) {
  const Range extent = input.extent();
  const std::uint64_t sample = sample_of(input);
  Standing standing = Standing::stranger;
  with_records([&] {
    auto* own = std::ranges::find_if(records_, [=](const Record& each) { return each.stands_for(extent); });
    if (own == records_.end()) own = std::ranges::find(records_, extent, &Record::extent);
    if (own == records_.end()) {
      own = std::ranges::min_element(records_, {}, &Record::last_seen);
      *own = {.extent = extent};
    }
    // The loss of a copy is judged when that is dropped.
    if (own->extent == extent && std::exchange(own->sample, sample) != sample)
      own->start_anew(own->has_passed && !own->has_copy && own->sightings < kUsesThatRepay);
    own->last_seen = ++clock_;
    if (++own->sightings >= own->needed) standing = Standing::candidate;
    if (own->stands_for(extent)) standing = Standing::regular;
    return true;
  });
  return standing;
}

bool Regulars::includes(Range extent) {
  return with_records(
      [&] { return std::ranges::any_of(records_, [=](const Record& each) { return each.stands_for(extent); }); });
}

void Regulars::promote(Range addresses) {
  with_records([&] {
    for (Record& each : records_) each.has_passed |= each.extent.overlaps(addresses) && each.sightings >= each.needed;
    return true;
  });
}

void Regulars::note_copy(Range extent) {
  with_records([&] {
    for (Record& each : records_) each.has_copy = each.has_copy || each.extent == extent;
    return true;
  });
}

void Regulars::demote(Range addresses, bool was_a_loss) {
  with_records([&] {
    for (Record& each : records_) {
      if (!each.extent.overlaps(addresses)) continue;
      if (!was_a_loss) each.needed = kLeastSightings;
      each.start_anew(was_a_loss);
    }
    return true;
  });
}

}  // namespace gpublas::gpu
