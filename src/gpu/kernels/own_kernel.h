// Any one of our kernels, with its arguments.
#pragma once

#include <variant>

#include "gpu/kernels/bodies.h"

namespace gpublas::gpu {

template <class Nothing, class... Kernels>
using OneOfKernels = std::variant<Kernels...>;

#define GPUBLAS_LISTED(Kernel) , kernels::Kernel
struct OwnKernel {
  OneOfKernels<void GPUBLAS_EACH_KERNEL(GPUBLAS_LISTED)> arguments;
  bool is_complex = false;
  // The service takes its client's word for this, since working it out from bad sizes could divide by zero.
  kernels::Count given_threads = 0;

  [[nodiscard]] kernels::Count threads() const {
    if (given_threads > 0) return given_threads;
    return std::visit([](const auto& kernel) { return kernel.threads(); }, arguments);
  }
};
#undef GPUBLAS_LISTED

}  // namespace gpublas::gpu
