// When automatic mode starts the GPU.
#pragma once

#include <optional>

#include "route/decision.h"

namespace gpublas::route {

// For a call that would end so many seconds sooner on the GPU. Nothing if the GPU can take it now, and otherwise why
// the CPU is to serve.
std::optional<Reason> seek_start(const CallHead& call, double saving, bool needs_own_cuda);

// For GPUBLAS_START=now and `gpublas run`. Any call may pass by here.
void start_now_if_asked();

}  // namespace gpublas::route
