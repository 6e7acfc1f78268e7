#include "route/sharing_cores.h"

#include "core/worker_pool.h"
#include "host/discovery.h"
#include "host/lapack.h"
#include "route/crowd.h"
#include "route/shared_gpu/lease.h"

namespace gpublas::route {

void SharingCores::begin(const CallHead& call) {
  const host::HostBlas& blas = host::host_of(call);
  asleep_.emplace(blas);
  if (blas.threads().count() <= 1 && (!is_lapack(call.routine) || host::is_lapack_of(blas, call))) serial_.emplace();
  // Other callers need our workers, and the cores are crowded anyway.
  if (crowd::size() > 1 || blas.threads().count() <= 1) return;
  shared_gpu::let_service_sleep();
  if (WorkerPool* pool = WorkerPool::shared_if_started()) pool->rest();
}

}  // namespace gpublas::route
