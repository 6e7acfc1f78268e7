#include "gpu/cuda/api.h"
#include "gpu/cuda/solver.h"
#include "gpu/device.h"

namespace gpublas::gpu {

std::vector<std::pair<std::string, std::string>> describe_system() {
  using std::to_string;
  const cuda::Driver& api = cuda::driver();
  int version = 0;
  api.cuDriverGetVersion(&version);
  std::vector<std::pair<std::string, std::string>> lines{
      {"driver",
       "for CUDA " + to_string(version / 1000) + "." + to_string(version % 1000 / 10) + ", " + api.library.path()},
      {"cuBLAS", cuda::version_of(cuda::cublas().cublasGetProperty) + ", " + cuda::cublas().library.path()},
      {"cuSOLVER", cuda::describe_solver()}};
  for (int number = 0; number < count_devices(); ++number) {
    CUdevice device = 0;
    std::array<char, 128> name{};
    std::size_t bytes = 0;
    api.cuDeviceGet(&device, number);
    api.cuDeviceGetName(name.data(), int{name.size()}, device);
    api.cuDeviceTotalMem(&bytes, device);
    lines.emplace_back("GPU " + to_string(number), name.data() + (", " + to_string(bytes >> 20) + " MiB"));
  }
  return lines;
}

}  // namespace gpublas::gpu
