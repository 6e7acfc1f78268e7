// An NVTX range, which shows a call on the timeline of NVIDIA's profilers. Without a profiler it does nothing.
#pragma once

namespace gpublas::gpu {

class TraceRange {
 public:
  explicit TraceRange(const char* name);
  ~TraceRange();
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace gpublas::gpu
