#include "gpu/device.h"

namespace gpublas::gpu {
namespace {

[[noreturn]] void refuse() { throw DeviceError("this build has no CUDA support"); }

}  // namespace

int count_devices() { refuse(); }
std::unique_ptr<Device> open_device(int /*number*/) { refuse(); }
std::vector<std::pair<std::string, std::string>> describe_system() { refuse(); }
Location locate(const std::byte* /*address*/) noexcept { return {}; }
void copy_now(const Matrix& /*from*/, const Matrix& /*to*/, const std::byte* /*gpu_side*/) { refuse(); }

}  // namespace gpublas::gpu
