#include "gpu/device.h"

namespace gpublas::gpu {

std::unique_ptr<Device> open_device() { throw DeviceError("this build has no CUDA support"); }

}  // namespace gpublas::gpu
