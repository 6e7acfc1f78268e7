#include "os/linux/stubs.h"

#define GPUBLAS_TEXT(number) #number
#define GPUBLAS_REPEAT(count) ".rept " GPUBLAS_TEXT(count) "\n"
#define GPUBLAS_SET(label, number) ".set " label ", " GPUBLAS_TEXT(number) "\n"

namespace gpublas::os {

extern "C" {
[[gnu::used]] std::atomic<void*> gpublas_thunk_data[GPUBLAS_THUNKS];
[[gnu::used]] LastCaller gpublas_last_callers[kMostStubs];
[[gnu::used]] EntryShard gpublas_entry_shards[kShards];
}

namespace {
// Where a compiler uses TLS descriptors, glibc puts a small block into the reserve for plugins if it can. It cannot if
// the block is aligned more strictly than that is.
alignas(128) thread_local void* entered_otherwise = nullptr;
}  // namespace

void enter_with(void* pointer) {
  EntryShard& shard = gpublas_entry_shards[shard_of_thread()];
  if (std::uintptr_t nobody = 0; shard.owner == nobody) shard.owner.compare_exchange_strong(nobody, thread_identity());
  if (shard.owner == thread_identity()) return shard.entered_with.store(pointer, std::memory_order_relaxed);
  entered_otherwise = pointer;
}

void* entered_without_shard() noexcept { return entered_otherwise; }

// No routine takes more than two floating-point numbers by value. The scratch registers carry no arguments.
asm(GPUBLAS_SET(".Lfactor", GPUBLAS_SHARD_FACTOR) GPUBLAS_SET(".Lshift", GPUBLAS_SHARD_SHIFT)
        R"(
  .pushsection .text
  .globl gpublas_arrive, gpublas_detour, gpublas_thunks
  .hidden gpublas_arrive, gpublas_detour, gpublas_thunks
  .hidden __start_gpublas_stubs
  .type gpublas_arrive, %function
  .type gpublas_detour, %function
  .type gpublas_thunks, %function
  .balign 32
gpublas_arrive:
  .cfi_startproc
)"
#ifdef __x86_64__
        R"(
  lea __start_gpublas_stubs(%rip), %r10
  mov %r11, %rax
  sub %r10, %rax
  shr %rax
  lea gpublas_last_callers(%rip), %r10
  add %r10, %rax
  mov (%rax), %r10
  mov 8(%rax), %rax
  xor %r10, %rax
  cmp (%rsp), %rax
  jne gpublas_detour
  mov %r10, %r11
.Lenter:
  movabs $.Lfactor, %rax
  imul %fs:0, %rax
  shr $.Lshift, %rax
  shl $6, %rax
  lea gpublas_entry_shards(%rip), %r10
  add %rax, %r10
  mov %fs:0, %rax
  cmp (%r10), %rax
  jne gpublas_detour
  mov %r11, 8(%r10)
  jmp *(%r11)
gpublas_detour:
  endbr64
  sub $72, %rsp
  .cfi_adjust_cfa_offset 72
  mov %rdi, (%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp); mov %rcx, 24(%rsp); mov %r8, 32(%rsp); mov %r9, 40(%rsp)
  movsd %xmm0, 48(%rsp); movsd %xmm1, 56(%rsp)
  mov %r11, %rdi
  mov 72(%rsp), %rsi
  call gpublas_find_destination
  mov (%rsp), %rdi; mov 8(%rsp), %rsi; mov 16(%rsp), %rdx; mov 24(%rsp), %rcx; mov 32(%rsp), %r8; mov 40(%rsp), %r9
  movsd 48(%rsp), %xmm0; movsd 56(%rsp), %xmm1
  add $72, %rsp
  .cfi_adjust_cfa_offset -72
  jmp *%rax
  .balign 32
gpublas_thunks:
  .set .Lthunk, 0
)" GPUBLAS_REPEAT(GPUBLAS_THUNKS) R"(
  endbr64
  mov gpublas_thunk_data + 8 * .Lthunk(%rip), %r11
  jmp .Lenter
)"
#else
        R"(
  adrp x9, __start_gpublas_stubs
  add x9, x9, :lo12:__start_gpublas_stubs
  sub x9, x17, x9
  adrp x10, gpublas_last_callers
  add x10, x10, :lo12:gpublas_last_callers
  add x9, x10, x9, lsr 1
  ldp x10, x9, [x9]
  eor x9, x9, x10
  cmp x9, x30
  b.ne gpublas_detour
  mov x17, x10
.Lenter:
  mrs x9, tpidr_el0
  movz x10, :abs_g3:.Lfactor
  movk x10, :abs_g2_nc:.Lfactor
  movk x10, :abs_g1_nc:.Lfactor
  movk x10, :abs_g0_nc:.Lfactor
  mul x10, x10, x9
  lsr x10, x10, .Lshift
  adrp x11, gpublas_entry_shards
  add x11, x11, :lo12:gpublas_entry_shards
  add x11, x11, x10, lsl 6
  ldr x10, [x11]
  cmp x10, x9
  b.ne gpublas_detour
  str x17, [x11, 8]
  ldar x16, [x17]
  br x16
gpublas_detour:
  hint 34
  stp x29, x30, [sp, -96]!
  .cfi_adjust_cfa_offset 96
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  mov x29, sp
  stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]; stp d0, d1, [sp, 80]
  mov x0, x17
  mov x1, x30
  bl gpublas_find_destination
  mov x16, x0
  ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]; ldp d0, d1, [sp, 80]
  ldp x29, x30, [sp], 96
  .cfi_adjust_cfa_offset -96
  .cfi_restore x29
  .cfi_restore x30
  br x16
  .balign 32
gpublas_thunks:
  .set .Lthunk, 0
)" GPUBLAS_REPEAT(GPUBLAS_THUNKS) R"(
  hint 34
  adrp x17, gpublas_thunk_data + 8 * .Lthunk
  add x17, x17, :lo12:gpublas_thunk_data + 8 * .Lthunk
  ldar x17, [x17]
  b .Lenter
)"
#endif
                                  R"(
  .balign 32
  .set .Lthunk, .Lthunk + 1
  .endr
  .cfi_endproc
  .size gpublas_arrive, gpublas_detour - gpublas_arrive
  .size gpublas_detour, gpublas_thunks - gpublas_detour
  .size gpublas_thunks, . - gpublas_thunks
  .popsection
)");

}  // namespace gpublas::os
