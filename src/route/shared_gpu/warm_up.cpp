#include "route/shared_gpu/warm_up.h"

#include <thread>

#include "host/gate.h"
#include "route/shared_gpu/memory.h"
#include "service/client.h"
#include "service/warm_up.h"

namespace gpublas::route::shared_gpu {
namespace {

// In this process. The service does both as it starts.
constinit std::atomic<bool> has_sought_solvers{false};
constinit std::atomic<bool> has_loaded_solver_kernels{false};

}  // namespace

bool warm_up() {
  if (current_mode() == Mode::cpu || !start()) return false;
  const bool has_solvers = why_no_solver(Routine::potrf, Precision::d) == nullptr;
  while (uses_service() && service::was_ready() && !service::is_warm())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const Lease gpus(kFirstChannel);
  if (!gpus) return false;
  // This also warms the staging memory and the threads that copy.
  service::load_product_kernels(*gpus);
  if (has_own_cuda() && has_solvers && !has_loaded_solver_kernels)
    has_loaded_solver_kernels = service::load_solver_kernels(*gpus);
  watch_working_memory(gpus);
  return true;
}

bool is_ready_for(Routine routine) {
  return is_ready() && (!is_lapack(routine) || uses_service() || has_sought_solvers);
}

bool has_loaded_kernels(const CallHead& call) {
  return service::shares_solver_kernels(call) &&
         (uses_service() ? service::is_warm() : has_loaded_solver_kernels.load());
}

const char* why_no_solver(Routine routine, Precision precision) {
  if (uses_service()) return service::why_no_solver(routine, precision);
  const host::Search search;
  const char* why = search.admitted() ? gpu::open_solver(routine, precision) : nullptr;
  has_sought_solvers = true;
  return why;
}

}  // namespace gpublas::route::shared_gpu
