// What the log calls places and reasons.
#pragma once

#include <array>

#include "route/decision.h"

namespace gpublas::route {

inline constexpr const char* kSplitWords = "split into bfloat16 pieces";
inline constexpr const char* kEmulatedWords = "emulated in fixed point, at full accuracy";

inline constexpr std::array<const char*, kPlaces> kPlaceNames{"gpu", "host", "builtin"};

struct ReasonWords {
  const char* key;  // for programs, so it never changes
  const char* text;
};
inline constexpr std::array<ReasonWords, kReasons> kReasonWords{{
    {"gpu_faster", "predicted faster"},
    {"gpu_trial", "to time the GPU"},
    {"mode_gpu", "GPUBLAS_MODE=gpu"},
    {"gpu_operand", "an operand is in GPU memory"},
    {"gpu_is_home", "the CPU might choose other vectors or pivots"},
    {"gpu_is_awake", "changing to the CPU would cost more than it gains"},
    {"mode_cpu", "GPUBLAS_MODE=cpu"},
    {"small", "small call"},
    {"cpu_faster", "the CPU is predicted faster"},
    {"cpu_trial", "to time the CPU"},
    {"cpu_is_home", "the GPU might choose other vectors or pivots"},
    {"cpu_is_awake", "changing to the GPU would cost more than it gains"},
    {"start_unpaid", "not yet worth starting a GPU"},
    {"starting", "the GPU is starting"},
    {"first_use_unpaid", "not yet worth loading this routine's GPU code"},
    {"rounding", "the rounding mode is not to nearest"},
    {"no_gpu_path", "no GPU path for this call"},
    {"no_gpu", "no usable GPU"},
    {"no_solver", "no usable cuSOLVER"},
    {"short_workspace", "the workspace is shorter than Netlib asks"},
    {"declined",
     "the host is the more accurate on this matrix, the factorisation failed, or a value is not finite or is extreme"},
    {"rejected", "the GPU's result failed a check"},
    {"gpu_busy", "the GPU is busy with other threads' calls"},
    {"no_gpu_memory", "too little GPU or CPU memory"},
    {"out_of_reach", "an operand is in GPU memory that cuBLAS cannot use here"},
    {"gpu_failed", "the GPU failed"},
}};
inline constexpr ReasonWords kWentPast{"not_in_gpublas", "gpublas lacks this routine"};

}  // namespace gpublas::route
