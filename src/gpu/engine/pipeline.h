// Runs one plan, of any routine. The calling thread queues all work on the device and polls for its end, while the pool
// copies between the caller's memory and pinned memory. So packing, upload, compute, download and unpacking overlap.
#pragma once

#include "core/backoff.h"
#include "core/worker_pool.h"
#include "gpu/device.h"
#include "gpu/engine/chunk_stream.h"
#include "gpu/engine/device_state.h"
#include "gpu/engine/fresh_output.h"
#include "gpu/engine/timeline.h"
#include "gpu/plan/schedule.h"

namespace gpublas::gpu {

class Pipeline {
 public:
  // The traffic need only be a guess.
  Pipeline(DeviceState& state, WorkerPool& pool, const Plan& plan, const Merge& merge, const Traffic& traffic,
           const FreshOutput* fresh = nullptr, ExceptionFinder* exceptions = nullptr, bool is_in_crowd = false);

  // Does what it can without waiting, and says whether that was anything.
  bool advance();

  // Of the steps that the plan has now, as advance() last saw them.
  [[nodiscard]] bool has_begun_all_uploads() const { return uploads_.next_step() == nullptr; }
  [[nodiscard]] bool finished() const;
  // This one asks the device.
  bool is_idle(Queue compute);

  // After a failure.
  void finish_copies();
  // The regions of the output, among the first `steps` downloads, that have not been written. The rest is complete.
  template <class Visit>
  void for_each_unwritten(std::size_t steps, Visit visit) {
    downloads_.for_each_unpromoted(steps, [&](const TransferStep& step, const Region& region) {
      if (!step.with_next) visit(step.of_output.place(region));
    });
  }

 private:
  bool advance_uploads();
  bool advance_kernels(Queue queue);
  bool advance_downloads();
  void unpack_oldest();

  Device& device_;
  WorkerPool& pool_;
  const Plan& plan_;
  Merge merge_;
  const FreshOutput* fresh_;
  ExceptionFinder* exceptions_;
  Index run_terms_;
  Timeline timeline_;
  ChunkStream uploads_;
  ChunkStream downloads_;
  PerQueue<std::size_t> launched_{};
};

// For a plan that is complete, and has no output to merge.
void run_to_end(DeviceState& state, WorkerPool& pool, const Plan& plan, const Traffic& traffic,
                bool is_in_crowd = false);

// For when no pipeline can advance.
void pass_time(WorkerPool& pool, Backoff& backoff);

}  // namespace gpublas::gpu
