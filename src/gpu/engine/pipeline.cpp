#include "gpu/engine/pipeline.h"

#include <algorithm>
#include <thread>

#include "core/counters.h"

namespace gpublas::gpu {
namespace {

constexpr std::array kComputeQueues{Queue::compute, Queue::second_compute};

// Large chunks spare device calls; small ones let a short transfer overlap with its own copying.
Index chunk_bytes(double total, const Grain& grain, bool is_in_crowd) {
  if (is_in_crowd) return std::min(grain.chunk_bytes, kSmallGrain.chunk_bytes);
  return std::max(static_cast<Index>(std::min(total / 16, static_cast<double>(grain.chunk_bytes))),
                  grain.chunk_bytes / 8);
}

}  // namespace

Pipeline::Pipeline(DeviceState& state, WorkerPool& pool, const Plan& plan, const Merge& merge, const Traffic& traffic,
                   const FreshOutput* fresh, ExceptionFinder* exceptions, bool is_in_crowd)
    : device_(state.device()),
      pool_(pool),
      plan_(plan),
      merge_(merge),
      fresh_(fresh),
      exceptions_(exceptions),
      // A crowd waits for the link, so shorter sums, which are more accurate, cost it nothing.
      run_terms_(state.grain().run_terms / (is_in_crowd ? 4 : 1)),
      timeline_(device_, is_in_crowd),
      uploads_(plan.uploads(), state.ring(Queue::upload), chunk_bytes(traffic.up, state.grain(), is_in_crowd)),
      downloads_(plan.downloads(), state.ring(Queue::download), chunk_bytes(traffic.down, state.grain(), is_in_crowd)) {
}

bool Pipeline::advance() {
  bool progress = advance_uploads();
  for (const Queue queue : kComputeQueues) progress |= advance_kernels(queue);
  progress |= advance_downloads();
  // Where the output stays on the device, no download shows that the kernels are done.
  if (!progress && downloads_.finished()) {
    for (const Queue queue : kComputeQueues) is_idle(queue);
  }
  return progress;
}

bool Pipeline::finished() const {
  const auto is_complete = [this](Queue queue) {
    return timeline_.is_known_complete(queue, plan_.kernels(queue).size());
  };
  return uploads_.finished() && downloads_.finished() && std::ranges::all_of(kComputeQueues, is_complete);
}

bool Pipeline::is_idle(Queue compute) { return timeline_.has_completed(compute, plan_.kernels(compute).size()); }

void Pipeline::finish_copies() {
  uploads_.finish_copies(pool_);
  downloads_.finish_copies(pool_);
}

bool Pipeline::advance_uploads() {
  bool progress = false;
  if (Chunk* chunk = uploads_.open()) {
    if (!chunk->step->direct) chunk->copy.start(pool_, chunk->on_cpu(), chunk->pinned, chunk->band(), {});
    progress = true;
  }
  if (Chunk* chunk = uploads_.in_first_phase();
      chunk != nullptr && chunk->copy.done() && timeline_.admit(Queue::upload, chunk->step->after)) {
    device_.upload(timeline_.on_device(Queue::upload), chunk->with_padding(chunk->pinned),
                   chunk->with_padding(chunk->on_device()));
    chunk->ticket = timeline_.mark(Queue::upload, chunk->ends_step);
    Counters::add(GPUBLAS_BYTES_UPLOADED, chunk->pinned.bytes());
    uploads_.promote();
    progress = true;
  }
  if (Chunk* chunk = uploads_.in_second_phase(); chunk != nullptr && timeline_.passed(Queue::upload, chunk->ticket)) {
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
  const Queue on_device = timeline_.on_device(queue);
  if (step.own) {
    device_.launch(on_device, *step.own);
  } else {
    for_each_run(step.call, run_terms_, [&](const Call& run) { device_.launch(on_device, run, step.repeat); });
  }
  timeline_.mark(queue, true);
  ++launched;
  return true;
}

bool Pipeline::advance_downloads() {
  bool progress = false;
  const TransferStep* step = downloads_.next_step();
  if (Chunk* chunk = step != nullptr && timeline_.admit(Queue::download, step->after) ? downloads_.open() : nullptr) {
    device_.download(timeline_.on_device(Queue::download), chunk->with_padding(chunk->on_device()),
                     chunk->with_padding(chunk->pinned));
    chunk->ticket = timeline_.mark(Queue::download, chunk->ends_step);
    progress = true;
  }
  if (const Chunk* oldest = downloads_.in_first_phase()) {
    const Chunk* last = downloads_.in_first_phase(oldest->step->with_next ? 1 : 0);
    if (last != nullptr && timeline_.passed(Queue::download, last->ticket) &&
        (fresh_ == nullptr || fresh_->has_reached(last->on_cpu()))) {
      unpack_oldest();
      if (last != oldest) unpack_oldest();
      progress = true;
    }
  }
  if (Chunk* chunk = downloads_.in_second_phase(); chunk != nullptr && chunk->copy.done()) {
    downloads_.close();
    progress = true;
  }
  return progress;
}

void Pipeline::unpack_oldest() {
  Chunk& chunk = *downloads_.in_first_phase();
  if (!chunk.step->direct || exceptions_ != nullptr)
    chunk.copy.start(pool_, chunk.pinned, chunk.on_cpu(), chunk.band(), merge_,
                     {exceptions_, chunk.step->of_output.place(chunk.region)});
  Counters::add(GPUBLAS_BYTES_DOWNLOADED, chunk.pinned.bytes());
  downloads_.promote();
}

void run_to_end(DeviceState& state, WorkerPool& pool, const Plan& plan, const Traffic& traffic, bool is_in_crowd) {
  Pipeline pipeline(state, pool, plan, {}, traffic, nullptr, nullptr, is_in_crowd);
  try {
    for (Backoff backoff; !pipeline.finished();) pipeline.advance() ? backoff.reset() : pass_time(pool, backoff);
  } catch (...) {
    pipeline.finish_copies();
    throw;
  }
}

void pass_time(WorkerPool& pool, Backoff& backoff) {
  // With many workers, prompt device calls are worth more than one more copying thread.
  constexpr int kWorkersEnough = 12;
  if (pool.workers() < kWorkersEnough && pool.help()) return backoff.reset();
  // A caller without workers is likely to be one of many.
  pool.workers() == 0 ? backoff.pause() : std::this_thread::yield();
}

}  // namespace gpublas::gpu
