#include "gpu/engine/pipeline.h"

#include <algorithm>
#include <thread>

#include "core/counters.h"

namespace gpublas::gpu {
namespace {

// Large chunks spare device calls; small ones let a short transfer overlap with its own copying.
Index chunk_bytes(Index total, const Grain& grain) {
  return std::clamp(total / 16, grain.chunk_bytes / 8, grain.chunk_bytes);
}

}  // namespace

Pipeline::Pipeline(Machinery& machinery, const Plan& plan, std::byte* device_memory)
    : device_(machinery.device),
      pool_(machinery.pool),
      plan_(plan),
      device_memory_(device_memory),
      timeline_(device_, plan),
      uploads_(plan.uploads(), machinery.upload_ring, chunk_bytes(plan.bytes_up(), machinery.grain)),
      downloads_(plan.downloads(), machinery.download_ring, chunk_bytes(plan.bytes_down(), machinery.grain)) {}

void Pipeline::run() {
  // With many workers, prompt device calls are worth more than one more copying thread.
  constexpr int kWorkersEnough = 12;
  try {
    while (!downloads_.finished()) {
      bool progress = advance_uploads();
      progress |= advance_kernels(Queue::compute);
      progress |= advance_kernels(Queue::second_compute);
      progress |= advance_downloads();
      if (!progress && (pool_.workers() >= kWorkersEnough || !pool_.help())) std::this_thread::yield();
    }
  } catch (const DeviceError&) {
    uploads_.finish_copies(pool_);
    downloads_.finish_copies(pool_);
    throw;
  }
}

bool Pipeline::advance_uploads() {
  bool progress = false;
  if (Chunk* chunk = uploads_.open()) {
    chunk->copy.start(pool_, chunk->host(), chunk->pinned, plan_.precision(), Scalar());
    progress = true;
  }
  if (Chunk* chunk = uploads_.in_first_stage();
      chunk != nullptr && chunk->copy.done() && timeline_.admit(Queue::upload, chunk->step->after)) {
    device_.upload(chunk->pinned, plan_.locate(chunk->tile(), device_memory_));
    chunk->ticket = timeline_.mark(Queue::upload, chunk->ends_step);
    Counters::add(GPUBLAS_BYTES_UPLOADED, chunk->pinned.bytes());
    uploads_.promote();
    progress = true;
  }
  if (Chunk* chunk = uploads_.in_second_stage(); chunk != nullptr && timeline_.passed(Queue::upload, chunk->ticket)) {
    uploads_.close();
    progress = true;
  }
  return progress;
}

bool Pipeline::advance_kernels(Queue queue) {
  std::size_t& launched = launched_[ordinal(queue)];
  if (launched == plan_.kernels(queue).size()) return false;
  const KernelStep& step = plan_.kernels(queue)[launched];
  if (!timeline_.admit(queue, step.after)) return false;
  Call call = step.call;
  call.a = plan_.locate(step.a, device_memory_);
  call.b = plan_.locate(step.b, device_memory_);
  call.c = plan_.locate(step.c, device_memory_);
  device_.launch(queue, call);
  timeline_.mark(queue, true);
  ++launched;
  return true;
}

bool Pipeline::advance_downloads() {
  bool progress = false;
  const TransferStep* step = downloads_.next_step();
  if (Chunk* chunk = step != nullptr && timeline_.admit(Queue::download, step->after) ? downloads_.open() : nullptr) {
    device_.download(plan_.locate(chunk->tile(), device_memory_), chunk->pinned);
    chunk->ticket = timeline_.mark(Queue::download, chunk->ends_step);
    progress = true;
  }
  if (Chunk* chunk = downloads_.in_first_stage();
      chunk != nullptr && timeline_.passed(Queue::download, chunk->ticket)) {
    chunk->copy.start(pool_, chunk->pinned, chunk->host(), plan_.precision(), plan_.keep());
    Counters::add(GPUBLAS_BYTES_DOWNLOADED, chunk->pinned.bytes());
    downloads_.promote();
    progress = true;
  }
  if (Chunk* chunk = downloads_.in_second_stage(); chunk != nullptr && chunk->copy.done()) {
    downloads_.close();
    progress = true;
  }
  return progress;
}

}  // namespace gpublas::gpu
