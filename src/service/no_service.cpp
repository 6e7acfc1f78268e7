// Windows has no service. There CUDA starts in the program's process, and only exists() and launch_ahead() are called.
#include "service/client.h"

namespace gpublas::service {
namespace {

constexpr const char* kNoService = "this system has no service";

}  // namespace

bool exists() noexcept { return false; }
void launch_ahead(std::span<const std::string> /*programs*/) noexcept {}
double seconds_until_ready() { throw gpu::DeviceError(kNoService); }
bool was_ready() noexcept { return false; }
int share_of_cpus() noexcept { return INT_MAX; }
int share_for_copying() noexcept { return INT_MAX; }
int count_devices() noexcept { return 0; }
const char* why_no_solver(Routine /*routine*/, Precision /*precision*/) noexcept { return kNoService; }
bool is_warm() noexcept { return false; }
std::unique_ptr<gpu::Device> open_device(int /*number*/, const gpu::DeviceOptions& /*options*/) {
  throw gpu::DeviceError(kNoService);
}
void reset_in_child() noexcept {}

}  // namespace gpublas::service
