// A solver's transfers. Each is complete when its function returns.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "gpu/executor.h"

namespace gpublas::solvers {

// The queue of all a solver's kernels.
inline constexpr gpu::Queue kQueue = gpu::Queue::compute;

// What was made before the last step began can be read while that runs.
enum class Made : std::uint8_t { lately, before_last_step };

class Transfers {
 public:
  // `has_pinned` says whether any of the caller's arrays may be pinned.
  Transfers(const gpu::Loan& loan, bool has_pinned);

  // To memory that no queued work uses.
  void upload(const Matrix& on_cpu, const Matrix& on_device, Band band = {});

  // Precedes the launch of each step.
  void note_step();
  // A copy of a small matrix, which lasts as long as this object.
  Matrix fetch(const Matrix& on_device, Made made);

  // The download waits only for the kernels that were queued before the mark.
  void mark();
  void download_as_marked(const Matrix& on_device, const Matrix& on_cpu, Band band);

  // Other downloads are gathered first, so that they run as one.
  void add_download(const Matrix& on_device, const Matrix& on_cpu, Band band);
  void run_downloads();

 private:
  [[nodiscard]] gpu::Device& device() const { return loan_.state.device(); }
  void add_steps(gpu::Plan& plan, gpu::Queue queue, const Matrix& on_cpu, const Matrix& on_device, Band band) const;
  void follow_kernels(Made made);
  void run(const gpu::Plan& plan);

  const gpu::Loan& loan_;
  bool has_pinned_;
  std::span<std::byte> spare_pinned_;
  std::deque<std::vector<std::byte>> fetched_;
  gpu::Plan downloads_;
};

}  // namespace gpublas::solvers
