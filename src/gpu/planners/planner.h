// Planners turn a call into a Plan. They are pure: the same arguments give the same steps.
#pragma once

#include <optional>

#include "core/call.h"
#include "gpu/planners/plan.h"
#include "gpu/profile.h"

namespace gpublas::gpu {

struct Resources {
  Rates rates;
  Grain grain;
  int threads = 1;
  Index memory = 0;  // the most that the plan may take on the device
};

// cuBLAS cannot conjugate without transposing, and an axpy with incy = 0 is a running sum in a fixed order.
inline bool has_gpu_path(const Call& call) {
  using enum Routine;
  const bool streamed = call.routine == axpy || call.routine == dot || call.routine == nrm2 || call.routine == iamax;
  if (call.routine != gemm && (!streamed || call.precision != Precision::s)) return false;
  return call.op_a != Op::conjugate && call.op_b != Op::conjugate && call.c.ld != 0;
}

// Each of these gives nothing if even the smallest tiles do not fit in the memory.
std::optional<Plan> plan_gemm(const Call& call, const Resources& resources);
// A reduction's output is one partial result per segment, which the plan stores in `partials`.
std::optional<Plan> plan_level1(const Call& call, const Resources& resources, std::vector<std::byte>& partials);

// Writes a reduction's result from the output of its plan.
void combine_partials(const Call& call, const Plan& plan);

// The size of a call's plan, found without making it.
struct Workload {
  double bytes_up = 0;
  double streamed_steps = 0;  // kernels that each wait for their own uploads
};
std::optional<Workload> workload(const Call& call, const Resources& resources);

}  // namespace gpublas::gpu
