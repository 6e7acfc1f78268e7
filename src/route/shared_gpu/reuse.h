// Inputs that are served from a copy on the GPU. With GPUBLAS_REUSE, one that keeps coming back unchanged is priced as
// promised, and gets a copy once the GPU is chosen for it.
#pragma once

#include "route/shared_gpu/lease.h"
#include "solvers/task.h"

namespace gpublas::route::shared_gpu {

// Copies an array to the GPUs until drop_copy(). Unless it `is_checked` before each use, the program is trusted.
bool hold_copy(const Lease& gpus, const Matrix& bytes, bool is_checked);
void drop_copy(const Lease& gpus, const void* array);
// While there are any such copies, every call must note what it writes, wherever it runs.
bool has_promises();
void note_write(const Matrix& output);

// Finds where the operands lie, and with reuse marks the regular inputs. It waits for no other call.
void examine(gpu::Task& task);
void examine(solvers::Task& task);

// Without reuse: the task as reuse would have marked it, if that differs. It must have been examined.
std::optional<gpu::Task> as_if_reused(gpu::Task task);
std::optional<solvers::Task> as_if_reused(solvers::Task task);

// While one lasts, the task's regular inputs that have proved unchanged are promised to the executor. Kept
// arrays that have changed lose their copies first.
class Vouching {
 public:
  Vouching(const Lease& gpus, const gpu::Task& task);
  Vouching(const Lease& gpus, const solvers::Task& task);
  ~Vouching() { executor_.end_vouching(); }
  Vouching(const Vouching&) = delete;
  Vouching& operator=(const Vouching&) = delete;

 private:
  gpu::Executor& executor_;
};

// After the executor has given up working memory.
void stop_watching_the_rest(const Lease& gpus);
// Stops watching the inputs that have no copy yet.
void end_trials();

}  // namespace gpublas::route::shared_gpu
