#include "gpu/trace_range.h"

#if GPUBLAS_HAS_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace gpublas::gpu {

#if GPUBLAS_HAS_CUDA
TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

}  // namespace gpublas::gpu
