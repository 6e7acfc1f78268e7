// Runs one plan, of any routine. The calling thread makes every device call and never blocks in one, while the pool
// copies between the caller's memory and pinned memory. So packing, upload, compute, download and unpacking overlap.
#pragma once

#include "core/worker_pool.h"
#include "gpu/device.h"
#include "gpu/engine/chunk_stream.h"
#include "gpu/engine/timeline.h"
#include "gpu/planners/plan.h"

namespace gpublas::gpu {

// What outlives a call.
struct Machinery {
  Device& device;
  Grain grain;
  WorkerPool pool;
  StagingRing upload_ring;
  StagingRing download_ring;
};

class Pipeline {
 public:
  Pipeline(Machinery& machinery, const Plan& plan, std::byte* device_memory);

  // No thread touches the caller's memory after this returns, or throws DeviceError.
  void run();

  // After a failure: the regions of the output that still hold the caller's values. The rest is complete.
  template <class Visit>
  void for_each_unwritten(Visit visit) {
    const auto [step, chunk] = downloads_.frontier();
    const std::vector<TransferStep>& steps = plan_.downloads();
    if (step == steps.size()) return;
    const Matrix& begun = steps[step].host;
    for (const Region& rest :
         {Region{{chunk.rows.begin, begun.rows}, chunk.cols}, Region{{0, begun.rows}, {chunk.cols.end, begun.cols}}}) {
      if (rest.area() > 0) visit(steps[step].of_output.place(rest));
    }
    for (std::size_t later = step + 1; later < steps.size(); ++later) visit(steps[later].of_output);
  }

 private:
  // Each does what it can without waiting, and says whether that was anything.
  bool advance_uploads();
  bool advance_kernels(Queue queue);
  bool advance_downloads();

  Device& device_;
  WorkerPool& pool_;
  const Plan& plan_;
  std::byte* device_memory_;
  Timeline timeline_;
  ChunkStream uploads_;
  ChunkStream downloads_;
  PerQueue<std::size_t> launched_{};
};

}  // namespace gpublas::gpu
