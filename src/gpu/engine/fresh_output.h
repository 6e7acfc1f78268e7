// An output that has just been allocated has no pages yet. Threads that fault on them while copying out get in each
// other's way, so some ask for them beforehand, in bulk.
#pragma once

#include "core/worker_pool.h"
#include "gpu/task.h"

namespace gpublas::gpu {

class FreshOutput final : Work {
 public:
  // Has nothing to do unless the task's output is large, untouched and padded by less than a page.
  FreshOutput(const Task& task, WorkerPool& pool);
  ~FreshOutput() { pool_.finish(*this); }
  FreshOutput(const FreshOutput&) = delete;
  FreshOutput& operator=(const FreshOutput&) = delete;

  // Keeps a third of the workers at it, so that a short call's pages are there when its output arrives.
  void keep_ahead();
  // Hands out more pages if the pool has nothing else waiting.
  void advance();
  // Whether the pages of this part of the output have been handed out.
  [[nodiscard]] bool has_reached(const Matrix& part) const {
    return waiting_.size() <= 0 || part.extent().end <= waiting_.begin;
  }

 private:
  void hand_out();
  void run(Index first_address) noexcept override;
  [[nodiscard]] Index end_of_piece(Index first_address) const;

  WorkerPool& pool_;
  Matrix output_;
  Band band_;
  bool is_triangle_;
  Range waiting_;  // addresses
};

}  // namespace gpublas::gpu
