#include "gpu/device.h"

namespace gpublas::gpu {
namespace {

constexpr const char* kNoSupport = "this build has no CUDA support";

[[noreturn]] void refuse() { throw DeviceError(kNoSupport); }

}  // namespace

int count_devices() { refuse(); }
std::unique_ptr<Device> open_device(int /*number*/) { refuse(); }
void load_libraries() noexcept {}
void make_context(int /*number*/) noexcept {}
void find_driver() { refuse(); }
const char* open_solver(Routine /*routine*/, Precision /*precision*/) noexcept { return kNoSupport; }
std::vector<std::pair<std::string, std::string>> describe_system() { refuse(); }
bool program_is_busy(std::span<const int> /*gpus*/) noexcept { return false; }
bool is_awaiting_program() noexcept { return false; }

Location locate(const std::byte* /*address*/) noexcept { return {}; }
void copy_now(const Matrix& /*from*/, const Matrix& /*to*/, const std::byte* /*gpu_side*/) { refuse(); }

}  // namespace gpublas::gpu
