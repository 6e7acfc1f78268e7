#include "os/forwarders.h"

#include <array>
#include <atomic>

namespace gpublas::os {
namespace {

// The assembly code repeats these two.
constexpr std::size_t kForwarders = 256;
using Forwarder = std::array<std::byte, 16>;

constinit std::array<std::atomic<const Forwarding*>, kForwarders> forwardings{};
constinit std::atomic<std::size_t> forwarders_used{0};

}  // namespace

#pragma GCC visibility push(hidden)
extern "C" {
extern const Forwarder gpublas_forwarders[];

[[gnu::used]] const void* gpublas_observe_call(std::size_t number, const std::uintptr_t* saved) noexcept {
  const Forwarding& forwarding = *forwardings[number].load(std::memory_order_acquire);
  forwarding.observe(forwarding, CallArguments(saved));
  return forwarding.original;
}
}
#pragma GCC visibility pop

const void* new_forwarder(const Forwarding& forwarding) {
  const std::size_t number = forwarders_used++;
  if (number >= kForwarders) return nullptr;
  forwardings[number] = &forwarding;
  return &gpublas_forwarders[number];
}

int CallArguments::integer(std::size_t position) const {
#ifdef __x86_64__
  // Two words lie between the six registers and the arguments on the stack.
  if (position >= 6) position += 2;
#endif
  return static_cast<int>(saved_[position]);
}

asm(R"(
  .pushsection .text
  .globl gpublas_forwarders
  .hidden gpublas_forwarders
  .type gpublas_forwarders, %function
  .balign 16
gpublas_forwarders:
  .cfi_startproc
  .set .Lforwarder, 0
  .rept 256
)"
#ifdef __x86_64__
    R"(
  endbr64
  mov $.Lforwarder, %r11d
  jmp .Lforward
  .balign 16
  .set .Lforwarder, .Lforwarder + 1
  .endr
.Lforward:
  .irp saved, rax, r9, r8, rcx, rdx, rsi, rdi
  push %\saved
  .cfi_adjust_cfa_offset 8
  .endr
  mov %r11, %rdi
  mov %rsp, %rsi
  call gpublas_observe_call
  mov %rax, %r11
  .irp saved, rdi, rsi, rdx, rcx, r8, r9, rax
  pop %\saved
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
)"
#else
    R"(
  hint 34
  mov x17, .Lforwarder
  b .Lforward
  .balign 16
  .set .Lforwarder, .Lforwarder + 1
  .endr
.Lforward:
  stp x29, x30, [sp, -80]!
  .cfi_adjust_cfa_offset 80
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  mov x29, sp
  stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]
  mov x0, x17
  add x1, sp, 16
  bl gpublas_observe_call
  mov x16, x0
  ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]
  ldp x29, x30, [sp], 80
  .cfi_adjust_cfa_offset -80
  .cfi_restore x29
  .cfi_restore x30
  br x16
)"
#endif
    R"(
  .cfi_endproc
  .size gpublas_forwarders, . - gpublas_forwarders
  .popsection
)");

}  // namespace gpublas::os
