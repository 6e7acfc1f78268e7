// The work that the program itself has queued on a GPU.
#pragma once

#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

// Null if the GPU has none at present. It is not kept alive, as the program's allocations in it are not.
CUcontext primary_context(const Driver& api, int gpu);

// Makes a context current, in a way that spoils no graph that any thread of the program is capturing.
class CurrentContext {
 public:
  CurrentContext(const Driver& api, CUcontext context) : api_(api) {
    api.cuCtxPushCurrent(context);
    api.cuThreadExchangeStreamCaptureMode.unchecked(&capture_mode_);
  }
  ~CurrentContext() {
    api_.cuThreadExchangeStreamCaptureMode.unchecked(&capture_mode_);
    CUcontext popped = nullptr;
    api_.cuCtxPopCurrent.unchecked(&popped);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  const Driver& api_;
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;  // the thread's own, meanwhile
};

// Not the default stream, whose use ends the captures on blocking streams.
class PrivateStream {
 public:
  PrivateStream() { api_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING); }
  ~PrivateStream() { api_.cuStreamDestroy.unchecked(stream_); }
  PrivateStream(const PrivateStream&) = delete;
  PrivateStream& operator=(const PrivateStream&) = delete;

  [[nodiscard]] CUstream get() const { return stream_; }

 private:
  const Driver& api_ = driver();
  CUstream stream_ = nullptr;
};

// Blocks until all that is queued in the current context is complete.
void await_context();

}  // namespace gpublas::gpu::cuda
