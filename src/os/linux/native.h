#pragma once

#include <array>
#include <bit>
#include <cfenv>
#include <csignal>
#include <cstdint>

#define GPUBLAS_PRINTF(format_at, first_at) gnu::format(printf, format_at, first_at)

namespace gpublas::os {

inline constexpr const char* kOwnLibrary = "libgpublas.so.0";
// Not libblas.so.3: where none of these is installed, that is Netlib's reference code.
inline constexpr std::array kOptimisedBlas{"libopenblas.so.0", "libflexiblas.so.3", "libmkl_rt.so.3", "libmkl_rt.so.2",
                                           "libmkl_rt.so.1",   "libmkl_rt.so",      "libblis.so.4",   "libblis.so.3"};
inline constexpr std::array kSequentialMkl{"libmkl_sequential.so.3", "libmkl_sequential.so.2",
                                           "libmkl_sequential.so.1"};
inline constexpr const char* kLapack = "liblapack.so.3";
inline constexpr const char* kCudaDriver = "libcuda.so.1";
// A format for the name and the major version of one of CUDA's libraries, and where those lie in a toolkit.
inline constexpr const char* kCudaLibrary = "lib%s.so.%d";
inline constexpr std::array kCudaFolders{"lib64", "lib"};
// Where toolkits are installed, in folders whose names begin with "cuda".
inline constexpr std::array kCudaParents{"/usr/local", "/opt"};

// Cheap enough for a small call that is counted for the summary.
inline constexpr bool kHasFastThreadLocals = true;

// Differs between living threads, and costs one instruction.
inline std::uintptr_t thread_identity() { return std::bit_cast<std::uintptr_t>(__builtin_thread_pointer()); }

// Whether this thread must not wait for any other, as a host BLAS and CUDA do. Windows starts none while a DLL is being
// set up, and at exit kills them before it tears DLLs down.
constexpr bool must_work_alone() { return false; }

// A thread's rounding, traps and treatment of subnormals.
using FloatMode = femode_t;
inline void get_float_mode(FloatMode& mode) { fegetmode(&mode); }
inline void set_float_mode(const FloatMode& mode) { fesetmode(&mode); }

using SignalSet = sigset_t;

struct CallerState {
  std::fenv_t floats;
  int cancellation;
};

}  // namespace gpublas::os
