// Where CUDA runs for this process: in the service, or in the process itself. The latter holds where the service is
// switched off or does not exist, and from the time that the program brings memory which only its own CUDA can reach.
#pragma once

#include "gpu/device.h"

namespace gpublas::route::shared_gpu {

bool uses_service();
// From now on CUDA runs in this process. It starts nothing yet.
void leave_service();

// Whether gpublas has begun to start CUDA in this process.
bool has_own_cuda();
// Whether the program has started it.
bool program_uses_cuda();
// The last answer, for the holder of a channel. Asking may wait for the loader, whose lock a constructor holds while it
// waits for a channel.
bool was_seen_to_use_cuda();
// False where not even the driver may be asked a question.
bool may_ask_driver();

// Starts the service if need be. False as soon as it seems that it will not be ready within so many seconds. Throws
// gpu::DeviceError.
bool await_service(double patience);
// Throws gpu::DeviceError.
void start_own_cuda();

// These two follow one of those, and throw gpu::DeviceError.
int count_devices();
std::unique_ptr<gpu::Device> open_device(int number, bool wants_large_staging);

// In a forked child, where the parent's CUDA is of no use. False if that leaves it no way to a GPU.
bool leave_cuda_to_parent();

}  // namespace gpublas::route::shared_gpu
