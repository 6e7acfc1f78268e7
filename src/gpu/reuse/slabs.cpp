#include "gpu/reuse/slabs.h"

#include <algorithm>
#include <utility>

namespace gpublas::gpu {
namespace {

bool is_empty(const std::shared_ptr<Slab>& slab) { return slab.use_count() == 1; }

}  // namespace

Allotment Slabs::allot(DeviceState& state, Index bytes, bool is_alone) {
  constexpr Index kAlignment = 256;
  const Index usual = is_alone ? 0 : std::min(16 * state.grain().step_bytes, state.allowance() / 16);
  const auto take = [=](const std::shared_ptr<Slab>& slab) {
    return Allotment{slab, slab->block.data + std::exchange(slab->taken, slab->taken + round_up(bytes, kAlignment))};
  };
  for (const std::shared_ptr<Slab>& slab : slabs_) {
    if (is_alone || !state.reaches(slab->block) || slab->is_spoilt) continue;
    if (is_empty(slab)) slab->taken = 0;
    if (slab->taken + bytes <= slab->block.bytes && slab->block.bytes <= std::max(2 * bytes, usual)) return take(slab);
  }
  if (bytes > state.room_for_copies()) release_empty(state);
  const auto fresh = std::make_shared<Slab>();
  slabs_.reserve(slabs_.size() + 1);
  const bool has_room =
      (bytes < usual && state.allocate_shared(fresh->block, usual)) || state.allocate_shared(fresh->block, bytes);
  return has_room ? take(slabs_.emplace_back(fresh)) : Allotment();
}

void Slabs::release_empty(DeviceState& state) {
  for (Index i = std::ssize(slabs_) - 1; i >= 0; --i) {
    if (!is_empty(slabs_[i]) || !state.reaches(slabs_[i]->block)) continue;
    const std::shared_ptr<Slab> slab = std::move(slabs_[i]);
    slabs_.erase(slabs_.begin() + i);
    state.device().release_shared(slab->block.data);
  }
}

bool Slabs::release_empty(Executor& executor) noexcept {
  bool has_any = false;
  for (const int gpu : executor.numbers()) {
    const auto is_to_go = [=](const std::shared_ptr<Slab>& slab) { return is_empty(slab) && slab->block.gpu == gpu; };
    if (std::ranges::none_of(slabs_, is_to_go)) continue;
    has_any = true;
    const auto release = [&](DeviceState& state) {
      try {
        const Entered entered(state.device());
        forget_lost(state);
        release_empty(state);
      } catch (const std::exception&) {
        // They have gone with a reset, or with the service.
        std::erase_if(slabs_, [&](const auto& slab) { return is_to_go(slab) && state.reaches(slab->block); });
      }
    };
    if (DeviceState* state = executor.device_on(gpu)) release(*state);
  }
  return has_any;
}

void Slabs::forget_lost(const DeviceState& state) {
  std::erase_if(slabs_, [&](const auto& slab) {
    // A channel to the service may stay open after CUDA has been started in the process.
    const bool is_later = state.address_space().is_remote && !slab->block.space.is_remote;
    return slab->block.gpu == state.number() && !state.reaches(slab->block) && !is_later;
  });
}

}  // namespace gpublas::gpu
