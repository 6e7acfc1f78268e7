#include "gpu/trace_range.h"

#if GPUBLAS_HAS_CUDA
#include <nvtx3/nvToolsExt.h>

#include "core/once.h"
#include "os/shared_library.h"
#endif

namespace gpublas::gpu {

#if GPUBLAS_HAS_CUDA
TraceRange::TraceRange(const char* name) {
  // NVTX's own start, which may load a profiler, races with other threads and would hang a child forked meanwhile.
  once([] {
    const os::Loading loading;
    nvtxInitialize(nullptr);
    return true;
  });
  nvtxRangePushA(name);
}

TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const char* /*name*/) {}
TraceRange::~TraceRange() = default;
#endif

}  // namespace gpublas::gpu
