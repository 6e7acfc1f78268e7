// Cutting a BLAS kernel into launches that each end soon.
#pragma once

#include <functional>

#include "gpu/device.h"

namespace gpublas::gpu {

// Visits calls that together do the same, each of about `most_flops` at most. Only Level 3 can take long.
void for_each_short_launch(const Call& call, const Repeat& repeat, double most_flops,
                           const std::function<void(const Call&, const Repeat&)>& visit);

}  // namespace gpublas::gpu
