// The largest of the numbers that threads offer. Their order makes no difference, so it is the same every time.
#pragma once

#include "gpu/kernels/array.h"

namespace gpublas::gpu::kernels {

// Has the bits of a double, which starts as zero. Sizes are not negative, so their bits compare as they do.
struct Peak {
  using Bits = unsigned long long;
  // With a row, it keeps nine digits of the size, and the first of equals wins.
  static constexpr Bits kRowMask = (1ULL << 21) - 1;

  Bits bits;

  [[nodiscard]] GPUBLAS_ANYWHERE bool has_row() const { return bits != 0; }
  [[nodiscard]] GPUBLAS_ANYWHERE Count row() const { return static_cast<Count>(~bits & kRowMask); }

  GPUBLAS_ANYWHERE void offer(double size) { raise(bits_of(size)); }
  GPUBLAS_ANYWHERE void offer(double size, Count own_row) { raise((bits_of(size) | kRowMask) - own_row); }

 private:
  static constexpr Bits kUnsigned = ~0ULL >> 1;  // a size may be -0

  static GPUBLAS_ANYWHERE Bits bits_of(double size) {
#ifdef __CUDA_ARCH__
    return __double_as_longlong(size) & kUnsigned;
#else
    return __builtin_bit_cast(Bits, size) & kUnsigned;
#endif
  }

  GPUBLAS_ANYWHERE void raise(Bits offered) {
#ifdef __CUDA_ARCH__
    // Atomic operations on one address take turns, so only the best of a warp tries.
    const unsigned warp = __activemask();
    Bits best = 0;
    while (const unsigned better = __ballot_sync(warp, offered > best))
      best = __shfl_sync(warp, offered, __ffs(better) - 1);
    if (offered == best && offered > bits) atomicMax(&bits, offered);
#else
    if (offered > bits) bits = offered;
#endif
  }
};

}  // namespace gpublas::gpu::kernels
