// A matrix's transfer between any two kinds of memory, as driver calls.
#pragma once

#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

// `most_pitch` is the device's limit on the bytes between the columns of one transfer.
inline void queue_transfer(const Matrix& from, const Matrix& to, CUstream stream, Index most_pitch) {
  const Driver& api = driver();
  const bool flat = from.contiguous() && to.contiguous();
  if (flat || std::max(from.ld, to.ld) * from.element_size > most_pitch) {
    const Index runs = flat ? 1 : from.cols;
    for (Index run = 0; run < runs; ++run) {
      api.cuMemcpyAsync(device_pointer(to.address(0, run)), device_pointer(from.address(0, run)),
                        to_size(from.bytes() / runs), stream);
    }
    return;
  }
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = device_pointer(from.data);
  copy.dstDevice = device_pointer(to.data);
  copy.srcPitch = to_size(from.ld * from.element_size);
  copy.dstPitch = to_size(to.ld * to.element_size);
  copy.WidthInBytes = to_size(from.rows * from.element_size);
  copy.Height = to_size(from.cols);
  api.cuMemcpy2DAsync(&copy, stream);
}

}  // namespace gpublas::gpu::cuda
