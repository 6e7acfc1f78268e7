#include "cpu/kernels.h"

#include "core/settings.h"

namespace gpublas::cpu {

const KernelSet& detail::choose_kernels() {
  const KernelSet* chosen = &kPortableKernels;
#ifdef __x86_64__
  // Another library's constructor may get here before the one that does this for us.
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  if (avx2 && settings().simd <= Simd::avx2) chosen = &kAvx2Kernels;
  if (avx512 && settings().simd <= Simd::avx512) chosen = &kAvx512Kernels;
#endif
  chosen_kernels = chosen;
  return *chosen;
}

}  // namespace gpublas::cpu
