// Inputs that are served from a copy on the GPU. One that the program has named, or that keeps coming back unchanged,
// is priced without its upload. The latter gets its copy once the GPU is chosen for it.
#pragma once

#include "route/shared_gpu/lease.h"
#include "solvers/task.h"

namespace gpublas::route::shared_gpu {

// Null unless the system rules out reuse under this setting.
const char* why_no_reuse(Reuse reuse);

// Copies an array to the GPUs until remove_copy(). Unless it `is_checked` before each use, the program is trusted.
bool add_copy(const Lease& gpus, const Matrix& bytes, bool is_checked);
void remove_copy(const Lease& gpus, const void* array);
// While it is trusted with any, every call must note what it writes, wherever it runs.
bool has_promises();
void note_write(const Matrix& output);

// Finds where the operands lie, and marks the inputs that have or would get a copy. It waits for no other call.
void examine(gpu::Task& task);
void examine(solvers::Task& task);

// While one lasts, the lease's devices hold the true copies of a task's inputs. `gain` is as in Stakes.
class HeldCopies {
 public:
  HeldCopies(const Lease& gpus, const gpu::Task& task, double gain);
  HeldCopies(const Lease& gpus, const solvers::Task& task, double gain);
  ~HeldCopies() { executor_.let_go_of_copies(); }
  HeldCopies(const HeldCopies&) = delete;
  HeldCopies& operator=(const HeldCopies&) = delete;

  [[nodiscard]] bool made_copy() const { return made_copy_; }

 private:
  gpu::Executor& executor_;
  bool made_copy_ = false;
};

// Reused copies are working memory, and so is what any dropped copy leaves until it is released.
bool copies_hold_working_memory();
void drop_reused_copies();
// These two say whether any memory was released. The second drops first.
bool release_dropped_copies(const Lease& gpus);
bool release_reused_copies(const Lease& gpus);

}  // namespace gpublas::route::shared_gpu
