#include "gpu/engine/pipeline.h"

#include <algorithm>
#include <thread>

#include "core/counters.h"

namespace gpublas::gpu {
namespace {

constexpr std::array kComputeQueues{Queue::compute, Queue::second_compute};

// Large chunks spare device calls; small ones let a short transfer overlap with its own copying.
Index chunk_bytes(double total, const Grain& grain) {
  return std::max(static_cast<Index>(std::min(total / 16, static_cast<double>(grain.chunk_bytes))),
                  grain.chunk_bytes / 8);
}

}  // namespace

Pipeline::Pipeline(DeviceState& state, WorkerPool& pool, const Plan& plan, const Merge& merge, const Traffic& traffic,
                   const FreshOutput* fresh, ExceptionFinder* exceptions)
    : device_(state.device()),
      pool_(pool),
      plan_(plan),
      merge_(merge),
      fresh_(fresh),
      exceptions_(exceptions),
      run_terms_(state.grain().run_terms),
      timeline_(device_),
      uploads_(plan.uploads(), state.ring(Queue::upload), chunk_bytes(traffic.up, state.grain())),
      downloads_(plan.downloads(), state.ring(Queue::download), chunk_bytes(traffic.down, state.grain())) {}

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
    return timeline_.known_passed(queue, std::ssize(plan_.kernels(queue)));
  };
  return uploads_.finished() && downloads_.finished() && std::ranges::all_of(kComputeQueues, is_complete);
}

bool Pipeline::is_idle(Queue compute) {
  const auto& kernels = plan_.kernels(compute);
  return launched_[ordinal(compute)] == kernels.size() && timeline_.passed(compute, std::ssize(kernels));
}

void Pipeline::finish_copies() {
  uploads_.finish_copies(pool_);
  downloads_.finish_copies(pool_);
}

bool Pipeline::advance_uploads() {
  bool progress = false;
  if (Chunk* chunk = uploads_.open()) {
    if (!chunk->step->direct) chunk->copy.start(pool_, chunk->host(), chunk->pinned, chunk->band(), {});
    progress = true;
  }
  if (Chunk* chunk = uploads_.in_first_phase();
      chunk != nullptr && chunk->copy.done() && timeline_.admit(Queue::upload, chunk->step->after)) {
    device_.upload(chunk->pinned, chunk->on_device());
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
  if (step.own) {
    device_.launch(queue, *step.own);
  } else {
    for_each_run(step.call, run_terms_, [&](const Call& run) { device_.launch(queue, run, step.repeat); });
  }
  timeline_.mark(queue, true);
  ++launched;
  return true;
}

bool Pipeline::advance_downloads() {
  bool progress = false;
  const TransferStep* step = downloads_.next_step();
  if (Chunk* chunk = step != nullptr && timeline_.admit(Queue::download, step->after) ? downloads_.open() : nullptr) {
    device_.download(chunk->on_device(), chunk->pinned);
    chunk->ticket = timeline_.mark(Queue::download, chunk->ends_step);
    progress = true;
  }
  if (const Chunk* oldest = downloads_.in_first_phase()) {
    const Chunk* last = downloads_.in_first_phase(oldest->step->with_next ? 1 : 0);
    if (last != nullptr && timeline_.passed(Queue::download, last->ticket) &&
        (fresh_ == nullptr || fresh_->has_reached(last->host()))) {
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
    chunk.copy.start(pool_, chunk.pinned, chunk.host(), chunk.band(), merge_,
                     {exceptions_, chunk.step->of_output.place(chunk.region)});
  Counters::add(GPUBLAS_BYTES_DOWNLOADED, chunk.pinned.bytes());
  downloads_.promote();
}

void run_to_end(DeviceState& state, WorkerPool& pool, const Plan& plan, const Traffic& traffic) {
  Pipeline pipeline(state, pool, plan, {}, traffic);
  try {
    while (!pipeline.finished()) {
      if (!pipeline.advance()) pass_time(pool);
    }
  } catch (...) {
    pipeline.finish_copies();
    throw;
  }
}

void pass_time(WorkerPool& pool) {
  // With many workers, prompt device calls are worth more than one more copying thread.
  constexpr int kWorkersEnough = 12;
  if (pool.workers() >= kWorkersEnough || !pool.help()) std::this_thread::yield();
}

}  // namespace gpublas::gpu
