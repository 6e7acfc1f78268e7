#include "route/shared_gpu/cuda_site.h"

#include <atomic>
#include <thread>

#include "core/stopwatch.h"
#include "os/machine.h"
#include "os/native.h"
#include "os/threads.h"
#include "service/client.h"

namespace gpublas::route::shared_gpu {
namespace {

constinit std::atomic<bool> has_left_service{false};
constinit std::atomic<bool> has_started_cuda{false};
constinit std::atomic<bool> has_seen_programs_cuda{false};
constinit std::atomic<bool> has_parents_cuda{false};

}  // namespace

bool uses_service() { return !has_left_service && settings().service && service::exists(); }

void leave_service() {
  if (may_ask_driver()) has_left_service = true;
}

bool has_own_cuda() { return has_started_cuda; }

// Once we have started it too, the driver cannot tell.
bool program_uses_cuda() {
  if (!has_seen_programs_cuda && !has_started_cuda && may_ask_driver() && gpu::is_driver_started())
    has_seen_programs_cuda = true;
  return has_seen_programs_cuda;
}

bool was_seen_to_use_cuda() { return has_seen_programs_cuda; }

bool may_ask_driver() { return !has_parents_cuda && !os::must_work_alone(); }

bool await_service(double patience) {
  const os::CallerShielded shielded;
  for (const Stopwatch watch;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const double left = service::seconds_until_ready();
    if (left == 0) return true;
    if (watch.seconds() + left > patience) return false;
  }
}

void start_own_cuda() {
  // It takes 15 GiB, and the program must keep at least as much.
  constexpr std::size_t kAddressSpace = std::size_t{32} << 30;
  if (!program_uses_cuda() && !has_started_cuda && os::spare_address_space() < kAddressSpace)
    throw gpu::DeviceError(
        "CUDA would take too much of the address space that `ulimit -v` leaves; 32 GiB must be free");
  has_started_cuda = true;
  gpu::count_devices();
}

int count_devices() { return has_started_cuda ? gpu::count_devices() : service::count_devices(); }

std::unique_ptr<gpu::Device> open_device(int number, bool wants_large_staging) {
  const gpu::DeviceOptions options{settings().arithmetic, settings().reproducible,
                                   !wants_large_staging && !settings().reproducible};
  if (has_started_cuda) return gpu::open_device(number, options);
  return service::open_device(number, options);
}

bool leave_cuda_to_parent() {
  if (has_started_cuda.exchange(false)) has_parents_cuda = true;
  has_left_service = false;
  has_seen_programs_cuda = false;
  service::reset_in_child();
  return !has_parents_cuda || uses_service();
}

}  // namespace gpublas::route::shared_gpu
