// Reaching the GPU through the service, a process that keeps CUDA started for all of a user's programs.
// Any thread may use these.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "gpu/device.h"

namespace gpublas::service {

// Whether this system and build have one.
bool exists() noexcept;

// Starts one for the program that has these paths, or else for this one, unless one runs or none could serve. It
// neither waits nor says anything, and does not count as the first use of the settings.
void launch_ahead(std::span<const std::string> programs = {}) noexcept;
// `gpublas run` sets this, and its descendants then call that too. A script's programs may need another service than
// the script, or outlast it.
inline constexpr const char* kUnderRunVariable = "GPUBLAS_UNDER_RUN";

// About how long until it is ready; 0 if it is. Starts one if none runs. Throws DeviceError if none can be had.
double seconds_until_ready();
// Without asking it, so it may have gone since.
bool was_ready() noexcept;

// The CPUs that are this process's, if all that use the GPU now have equal shares; INT_MAX until that is known.
int share_of_cpus() noexcept;
// The same, less one for the service.
int share_for_copying() noexcept;

// These are for one that has been ready.
int count_devices() noexcept;
// Null, or why it cannot take this LAPACK routine.
const char* why_no_solver(Routine routine, Precision precision) noexcept;
// Whether it has done all that it does ahead of calls, such as loading the kernels that the solvers share.
bool is_warm() noexcept;
// Throws DeviceLost if it has gone since, and DeviceError if it refuses.
std::unique_ptr<gpu::Device> open_device(int number, const gpu::DeviceOptions& options);

// A child has none of its parent's channels, and may choose other GPUs.
void reset_in_child() noexcept;

}  // namespace gpublas::service
