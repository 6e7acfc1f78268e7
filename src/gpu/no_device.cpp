#include "gpu/device.h"

namespace gpublas::gpu {
namespace {

constexpr const char* kNoSupport = "this build has no CUDA support";

[[noreturn]] void refuse() { throw NoGpu(kNoSupport); }

}  // namespace

void require_gpu() { refuse(); }
bool suits_service() noexcept { return false; }
int count_devices() { refuse(); }
bool is_exclusive(int /*number*/) { refuse(); }
std::unique_ptr<LocalDevice> open_device(int /*number*/, const DeviceOptions& /*options*/) { refuse(); }
const char* open_solver(Routine /*routine*/, Precision /*precision*/) noexcept { return kNoSupport; }
std::vector<std::pair<std::string, std::string>> describe_system() { refuse(); }
LibraryFolders library_folders(std::span<const std::string> /*programs*/) { return {}; }
bool is_driver_started() noexcept { return false; }

Location locate(const std::byte* /*address*/) noexcept { return {}; }
void copy_now(const Matrix& /*from*/, const Matrix& /*to*/, const std::byte* /*gpu_side*/) { refuse(); }

}  // namespace gpublas::gpu
