// linux/native.h says what these are.
#pragma once

#include <xmmintrin.h>

#include <array>
#include <bit>
#include <cstdint>

#define GPUBLAS_PRINTF(format_at, first_at) gnu::format(gnu_printf, format_at, first_at)

extern "C" unsigned char RtlDllShutdownInProgress();  // NOLINT(readability-identifier-naming)

namespace gpublas::os {

inline constexpr const char* kOwnLibrary = "libgpublas.dll";
inline constexpr std::array kOptimisedBlas{"libopenblas.dll", "openblas.dll", "mkl_rt.3.dll", "mkl_rt.2.dll"};
inline constexpr std::array kSequentialMkl{"mkl_sequential.3.dll", "mkl_sequential.2.dll"};
inline constexpr const char* kLapack = "liblapack.dll";
inline constexpr const char* kCudaDriver = "nvcuda.dll";
inline constexpr const char* kCudaLibrary = "%s64_%d.dll";
inline constexpr std::array kCudaFolders{"bin/x64", "bin/x86_64", "bin"};
inline constexpr std::array<const char*, 0> kCudaParents{};

inline constexpr bool kHasFastThreadLocals = false;

inline std::uintptr_t from_thread_block(std::uintptr_t offset) {
  std::uintptr_t word = 0;
  asm volatile("mov %%gs:(%1), %0" : "=r"(word) : "r"(offset));
  return word;
}

inline std::uintptr_t thread_identity() {
  constexpr std::uintptr_t kThreadId = 0x48;
  return from_thread_block(kThreadId);
}

// No public function tells who holds the loader's lock.
inline bool must_work_alone() {
  constexpr std::uintptr_t kProcessBlock = 0x60, kLoaderLock = 0x110, kOwner = 0x10;
  const auto word_at = [](std::uintptr_t address) { return *std::bit_cast<const volatile std::uintptr_t*>(address); };
  const std::uintptr_t lock = word_at(from_thread_block(kProcessBlock) + kLoaderLock);
  return word_at(lock + kOwner) == thread_identity() || RtlDllShutdownInProgress() != 0;
}

using FloatMode = unsigned;
inline void get_float_mode(FloatMode& mode) { mode = _mm_getcsr(); }
inline void set_float_mode(const FloatMode& mode) { _mm_setcsr(mode); }

using SignalSet = bool;
using CallerState = FloatMode;

}  // namespace gpublas::os
