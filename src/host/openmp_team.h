// An OpenMP team spins after each parallel region, and so takes the cores from our workers. It does their work instead.
//
// Only a team that is known and still spinning is used. So none is used inside a parallel region, before a region has
// been seen, with a passive wait policy or more threads than cores, or once its size is in doubt: with OMP_DYNAMIC,
// proc_bind clauses, GCC's target regions, a lowered limit, or a runtime that is paused or linked statically.
#pragma once

#include <optional>

#include "core/worker_pool.h"

namespace gpublas::host {

struct OpenMpRuntime;

// The calling thread's team, for the length of one call.
class OpenMpTeam {
 public:
  // Only looks for it. That may wait for the loader, so hold nothing that a library's constructor could need.
  OpenMpTeam() noexcept;
  ~OpenMpTeam() { dismiss(); }
  OpenMpTeam(const OpenMpTeam&) = delete;
  OpenMpTeam& operator=(const OpenMpTeam&) = delete;

  // With the calling thread. 1 if there is no team that is likely to be awake.
  [[nodiscard]] int size() const { return size_; }

  // From now on the other members stand in for as many of the pool's workers, and this thread is in a parallel region.
  void serve(WorkerPool& pool) noexcept;

  // Ends this thread's region, if it has one. A host that is called inside would use one thread.
  static void dismiss() noexcept;

 private:
  const OpenMpRuntime* runtime_ = nullptr;
  int size_ = 1;
  std::optional<WorkerPool::Substitutes> members_;
};

}  // namespace gpublas::host
