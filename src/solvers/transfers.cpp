#include "solvers/transfers.h"

#include "core/counters.h"
#include "gpu/engine/pipeline.h"

namespace gpublas::solvers {
namespace {

// These numbers cannot collide with a transfer pipeline's events: ours launch no kernels, and record each event anew
// before they wait for it.
constexpr gpu::Event kComputed{kQueue, 0};
constexpr gpu::Event kBeforeStep{kQueue, 1};
constexpr gpu::Event kMarked{kQueue, 2};
constexpr gpu::Event kFetched{gpu::Queue::download, 0};

double bytes_in(const std::deque<gpu::TransferStep>& steps) {
  double bytes = 0;
  for (const gpu::TransferStep& step : steps) bytes += static_cast<double>(step.on_cpu.bytes());
  return bytes;
}

}  // namespace

Transfers::Transfers(const gpu::Loan& loan, bool has_pinned)
    : loan_(loan), has_pinned_(has_pinned), spare_pinned_(loan.state.pinned_for_reading()) {}

void Transfers::upload(const Matrix& on_cpu, const Matrix& on_device, Band band) {
  gpu::Plan plan;
  add_steps(plan, gpu::Queue::upload, on_cpu, on_device, band);
  run(plan);
}

void Transfers::note_step() { device().record(kBeforeStep); }

// Most such matrices are tiny, so they are read straight from the pinned memory that they are downloaded to, which
// saves a pipeline's latency.
Matrix Transfers::fetch(const Matrix& on_device, Made made) {
  Matrix on_cpu{spare_pinned_.data(), on_device.rows, on_device.cols, on_device.rows, on_device.element_size};
  const Index bytes = round_up(on_cpu.bytes(), os::kCacheLine);
  follow_kernels(made);
  if (bytes > std::ssize(spare_pinned_)) {
    on_cpu.data = fetched_.emplace_back(bytes).data();
    gpu::Plan plan;
    add_steps(plan, gpu::Queue::download, on_cpu, on_device, {});
    run(plan);
    return on_cpu;
  }
  spare_pinned_ = spare_pinned_.subspan(bytes);
  device().download(gpu::Queue::download, on_device, on_cpu);
  device().record(kFetched);
  for (Backoff backoff; !device().reached(kFetched);) gpu::pass_time(loan_.pool, backoff);
  Counters::add(GPUBLAS_BYTES_DOWNLOADED, on_cpu.bytes());
  return on_cpu;
}

void Transfers::mark() { device().record(kMarked); }

void Transfers::download_as_marked(const Matrix& on_device, const Matrix& on_cpu, Band band) {
  gpu::Plan plan;
  add_steps(plan, gpu::Queue::download, on_cpu, on_device, band);
  device().wait(gpu::Queue::download, kMarked);
  run(plan);
}

void Transfers::add_download(const Matrix& on_device, const Matrix& on_cpu, Band band) {
  add_steps(downloads_, gpu::Queue::download, on_cpu, on_device, band);
}

void Transfers::run_downloads() {
  follow_kernels(Made::lately);
  run(downloads_);
}

void Transfers::add_steps(gpu::Plan& plan, gpu::Queue queue, const Matrix& on_cpu, const Matrix& on_device,
                          Band band) const {
  const gpu::Grain& grain = loan_.state.grain();
  const gpu::Location where = has_pinned_ ? gpu::locate(on_cpu.data) : gpu::Location();
  const bool is_pinned = where.memory == gpu::Memory::pinned && where.holds(on_cpu.extent());
  for_each_stair(on_cpu.whole(), band, grain.tile_edge, [&](const Region& stair) {
    const gpu::TransferStep step{.on_cpu = on_cpu.block(stair),
                                 .tile = {on_device.block(stair), 0, stair},
                                 .band = band.from(stair),
                                 .direct = is_pinned && band.surrounds(stair) && gpu::has_long_runs(on_cpu, grain)};
    if (queue == gpu::Queue::upload) return plan.upload(step);
    plan.download(step);
  });
}

void Transfers::follow_kernels(Made made) {
  if (made == Made::lately) device().record(kComputed);
  device().wait(gpu::Queue::download, made == Made::lately ? kComputed : kBeforeStep);
}

void Transfers::run(const gpu::Plan& plan) {
  gpu::run_to_end(loan_.state, loan_.pool, plan, {.up = bytes_in(plan.uploads()), .down = bytes_in(plan.downloads())});
}

}  // namespace gpublas::solvers
