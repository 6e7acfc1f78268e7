// A Device that runs queued work late and in a seeded random order, limited only by queues and events.
// A missing wait therefore gives a wrong result, as it one day would on a GPU.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <vector>

#include "gpu/device.h"

namespace gpublas::simulator {

using Blocks = std::map<const std::byte*, std::vector<std::byte>>;

// What the devices of one address space share.
struct SharedMemory {
  const std::uint64_t id = ++made;
  std::mutex lock{};
  Blocks blocks{};
  std::atomic<Index> bytes{0};

  static inline std::atomic<std::uint64_t> made{0};
};

struct Options {
  unsigned seed = 1;
  int number = 0;
  Index memory = 1 << 20;
  // Allocations above this fail, though free_memory() promises more.
  Index largest_allocation = INT64_MAX;
  gpu::Grain grain{.tile_edge = 4, .step_bytes = 64, .chunk_bytes = 1024, .staging_bytes = 4096, .run_terms = 64};
  // Called after each step of a solver, and each BLAS call, to make its result wrong.
  std::function<void(const SolverCall&)> spoil_step{};
  std::function<void(const Call&)> spoil_blas{};
  // Called with the number of each operation, before it.
  std::function<void(Index)> on_operation{};
  // While it says so, no event is reached, as behind a long kernel.
  std::function<bool()> is_held{};
  std::shared_ptr<SharedMemory> shared{};  // if null, one of its own
};

class SimulatedDevice : public gpu::LocalDevice {
 public:
  explicit SimulatedDevice(Options options) : options_(std::move(options)), random_(options_.seed) {
    if (!options_.shared) options_.shared = std::make_shared<SharedMemory>();
  }

  [[nodiscard]] Index peak_memory() const { return peak_memory_; }
  [[nodiscard]] Index used_memory() const { return used_memory_ + options_.shared->bytes; }
  [[nodiscard]] Index kernels() const { return kernels_; }
  // The most terms that one Level 3 kernel has summed.
  [[nodiscard]] Index longest_sum() const { return longest_sum_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  // Makes one operation fail and, if the fault is sticky, all later ones.
  void fail_after(Index operations, bool sticky);
  void reset() { was_reset_ = true; }

  void enter() override;
  void leave() noexcept override { entered_ = false; }
  gpu::Profile profile() override;
  Index free_memory() override;
  std::byte* allocate(Index bytes) override;
  void release(std::byte* memory) override;
  std::byte* allocate_shared(Index bytes) override;
  void release_shared(std::byte* memory) override;
  std::byte* allocate_pinned(Index bytes) override;
  void pin(std::byte* memory, Index bytes) override;
  void unpin(std::byte* memory) override;
  void await_program() override;
  bool load_own_kernels() override;
  std::optional<Index> scratch_for(const SolverCall& step) override;
  void prefetch(const Matrix& managed) override;
  void upload(gpu::Queue queue, const Matrix& pinned, const Matrix& device) override;
  void download(gpu::Queue queue, const Matrix& device, const Matrix& pinned) override;
  void launch(gpu::Queue queue, const Call& call, const gpu::Repeat& repeat) override;
  void launch_exactly(gpu::Queue queue, const Call& call, const gpu::Repeat& repeat) override {
    launch(queue, call, repeat);
  }
  void launch(gpu::Queue queue, const SolverCall& step, const Matrix& scratch) override;
  void launch(gpu::Queue queue, const gpu::OwnKernel& kernel) override;
  void record(gpu::Event event) override;
  void wait(gpu::Queue queue, gpu::Event event) override;
  bool reached(gpu::Event event) override;
  void drain() override;
  void signal(gpu::Queue queue, std::uint32_t* pinned, std::uint32_t value) override;
  bool is_idle() override;

 private:
  struct Stream {
    std::deque<std::function<bool()>> waiting;  // false while it is blocked
    Index queued = 0;
    Index finished = 0;
    std::array<Index, gpu::kEventsPerQueue> events{};
    unsigned eagerness = 1;
    Index last_asked = -1;  // the count of operations then
  };

  void count_operation();
  bool grants(Index bytes);
  [[nodiscard]] bool is_allocated(const Matrix& matrix) const;
  void enqueue(gpu::Queue queue, std::function<bool()> action);
  // These check that the matrix lies there, and return it at an address that the CPU can use.
  [[nodiscard]] Matrix on_host(const Matrix& matrix) const;
  [[nodiscard]] Matrix on_device(const Matrix& matrix) const;
  void copy(gpu::Queue queue, bool is_upload, const Matrix& from, const Matrix& to);
  bool step(Stream& stream);
  bool run_a_little();
  Stream& stream(gpu::Queue queue) { return streams_[ordinal(queue)]; }

  Options options_;
  std::minstd_rand random_;
  gpu::PerQueue<Stream> streams_;
  Blocks device_, pinned_;
  Index used_memory_ = 0, peak_memory_ = 0, kernels_ = 0, longest_sum_ = 0, operations_ = 0, failing_operation_ = -1;
  bool entered_ = false, has_failed_ = false, sticky_ = false, was_reset_ = false, has_own_kernels_ = false;
};

}  // namespace gpublas::simulator
