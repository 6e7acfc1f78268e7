// The instructions of compute capability 9.0 that C++ has no name for.
#pragma once

namespace gpublas::gpu::hopper {

inline constexpr int kWarp = 32;
inline constexpr int kGroup = 4 * kWarp;  // threads that share a matrix instruction

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Its phases end when so many warps have arrived.
struct Barrier {
  unsigned long long state;

  __device__ void expect(int warps) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(warps));
  }
  __device__ void arrive() {
    __syncwarp();
    if (threadIdx.x % kWarp == 0)
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  // Phase -1 has ended from the start.
  __device__ void await(int phase) {
    asm volatile("{ .reg .pred ended; again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @!ended bra again; }"
                 :
                 : "r"(shared_address(this)), "r"(phase & 1)
                 : "memory");
  }
};

// As __syncthreads_or(), for threads that are in different branches.
__device__ inline bool holds_for_any(bool condition) {
  int any = 0;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; barrier.red.or.pred p, 1, p; selp.s32 %0, 1, 0, p; }"
               : "=r"(any)
               : "r"(int{condition})
               : "memory");
  return any != 0;
}

template <int Count>
__device__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}
template <int Count>
__device__ void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

// Two bfloat16 numbers, rounded to nearest, with x in the low half.
__device__ inline unsigned round_pair(float2 pair) {
  unsigned halves = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(pair.y), "f"(pair.x));
  return halves;
}

// Four matrices of 8 x 8 halves, spread over a warp. Lane i names where row i % 8 of matrix i / 8 goes.
__device__ inline void store_matrices(void* row, const unsigned (&halves)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(shared_address(row)), "r"(halves[0]), "r"(halves[1]), "r"(halves[2]), "r"(halves[3])
               : "memory");
}
__device__ inline void show_stores_to_tensor_cores() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// A matrix in shared memory that is made of such 8 x 8 ones, so many bytes apart.
__device__ inline unsigned long long describe(const void* matrix, unsigned along_terms, unsigned along_lines) {
  return (shared_address(matrix) | along_terms << 16) >> 4 | static_cast<unsigned long long>(along_lines >> 4) << 32;
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

#define GPUBLAS_4(i) "+f"(sum[i]), "+f"(sum[i + 1]), "+f"(sum[i + 2]), "+f"(sum[i + 3])
#define GPUBLAS_16(i) GPUBLAS_4(i), GPUBLAS_4(i + 4), GPUBLAS_4(i + 8), GPUBLAS_4(i + 12)
#define GPUBLAS_64 GPUBLAS_16(0), GPUBLAS_16(16), GPUBLAS_16(32), GPUBLAS_16(48)

// A group's 64 x 128 sums become A B, over 16 terms, or have it added.
__device__ inline void multiply(float (&sum)[64], const unsigned (&a)[4], unsigned long long b, bool adds) {
  asm volatile(
      "{ .reg .pred adds; setp.ne.s32 adds, %69, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, "
      "%24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, "
      "%46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "{%64, %65, %66, %67}, %68, adds, 1, 1, 0; }"
      : GPUBLAS_64
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{adds}));
}

__device__ inline void await_products(float (&sum)[64]) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : GPUBLAS_64::"memory");
}

#undef GPUBLAS_64
#undef GPUBLAS_16
#undef GPUBLAS_4

}  // namespace gpublas::gpu::hopper
