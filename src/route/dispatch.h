// From a valid call with arithmetic to do, to its result.
#pragma once

#include <functional>

#include "core/call.h"

namespace gpublas::route {

void dispatch(const Call& call);

// Many calls of one shape whose outputs do not overlap. The GPU takes them as a whole, if at all.
void dispatch_batch(Index count, const std::function<Call(Index)>& call_at);

// For a valid call that has an output, but no product to add to it.
void scale_output(const Call& call);

}  // namespace gpublas::route
