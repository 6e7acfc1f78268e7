// From a valid call with arithmetic to do, to its result.
#pragma once

#include <functional>

#include "core/call.h"
#include "route/replay.h"

namespace gpublas::route {

// A `replay` is what serves the call if it stays on the CPU.
void dispatch(const Call& call, Replay* replay = nullptr);

// Many calls of one shape whose outputs do not overlap. The GPU takes them as a whole, if at all.
void dispatch_batch(Index count, const std::function<Call(Index)>& call_at, Replay* replay = nullptr);
// For `count` products of several shapes, such as `first`: if no GPU could take any, replays them all and says so.
bool replay_unrouted(const Call& first, Index count, double total_weight, Replay* replay);

// For a valid call that has an output, but no product to add to it.
void scale_output(const Call& call);

}  // namespace gpublas::route
