#include "gpu/reuse/trials.h"

#include <algorithm>
#include <utility>

#include "gpu/reuse/pages.h"

namespace gpublas::gpu {
namespace {

// Of the partial pages, which cannot be watched.
std::size_t hash_of_ends(Range extent) {
  const Range pages = whole_pages_in(extent);
  const std::hash<std::string_view> hash;
  return 3 * hash(bytes_at({extent.begin, pages.begin})) + hash(bytes_at({pages.end, extent.end}));
}

}  // namespace

bool Trials::includes(Range extent) const { return std::ranges::count(trials_, extent, &Trial::extent) > 0; }

bool Trials::can_afford_another() {
  constexpr double kShareOfRun = 0.005;
  credit_ = std::min(kMostCredit, credit_ + kShareOfRun * std::exchange(since_credited_, {}).seconds());
  return credit_ > 0;
}

void Trials::end_if(auto is_to_end) {
  std::erase_if(trials_, [&](const Trial& trial) {
    if (!is_to_end(trial)) return false;
    watch_.unwatch(trial.pages.begin, trial.pages.end);
    return true;
  });
}

void Trials::end(Range addresses) {
  end_if([=](const Trial& trial) { return trial.extent.overlaps(addresses); });
}

bool Trials::begin(Range extent) {
  constexpr std::size_t kMostTrials = 64;
  if (trials_.size() == kMostTrials)
    end_if([oldest = trials_.front().extent](const Trial& trial) { return trial.extent == oldest; });
  const Index middle = whole_pages_in({extent.begin + extent.size() / 3, extent.end}).begin;
  trials_.push_back({extent, {middle, middle + page_bytes()}, hash_of_ends(extent)});
  const bool is_watched = watch_.watch(middle, middle + page_bytes());
  if (!is_watched) trials_.pop_back();
  return is_watched;
}

Trials::Verdict Trials::advance(Range extent) {
  Trial& own = *std::ranges::find(trials_, extent, &Trial::extent);
  const Range all = whole_pages_in(extent);
  const bool is_unchanged =
      watch_.is_unwritten(own.pages.begin, own.pages.end) && own.hash_of_ends == hash_of_ends(extent);
  const bool was_whole = own.pages == all;
  if (is_unchanged && !was_whole) {
    own.pages = all;
    if (watch_.watch(all.begin, all.end)) return Verdict::open;
  }
  end(extent);
  return is_unchanged && was_whole ? Verdict::passed : Verdict::failed;
}

}  // namespace gpublas::gpu
