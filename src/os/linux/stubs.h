// The few instructions that must leave a call's arguments alone without knowing them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "os/shards.h"

namespace gpublas::os {

// What GPUBLAS_STUB lays out.
struct alignas(32) Stub {
  std::array<std::uint32_t, 6> code;
  std::int32_t name_offset, body_offset;

  [[nodiscard]] const char* name() const { return reinterpret_cast<const char*>(&name_offset) + name_offset; }
  [[nodiscard]] const void* body() const { return reinterpret_cast<const char*>(&body_offset) + body_offset; }
};

// Holds the pointer that its owner has last entered a body with. The calls of a thread that owns none all take the
// detour.
struct alignas(64) EntryShard {
  std::atomic<std::uintptr_t> owner;
  std::atomic<void*> entered_with;  // a later thread may have the same identity
};

// Thunk i enters the address in the first word of what gpublas_thunk_data[i] points to, with that pointer. All thunks
// are assembled in advance, so no code is generated at run time. Once they run out, calls keep going through the stubs.
using Thunk = std::array<std::uint32_t, 8>;
#define GPUBLAS_THUNKS 4096

// A cache of one entry for each stub: called from this return address, the stub acts as a thunk with this pointer. The
// address is stored mixed with the pointer, so that a torn entry matches nothing.
struct LastCaller {
  std::atomic<void*> pointer;
  std::atomic<std::uintptr_t> mixed_return_address;
};
inline constexpr std::size_t kMostStubs = 2560;

#pragma GCC visibility push(hidden)
// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the linker names the first two
extern "C" {
extern const Stub __start_gpublas_stubs[], __stop_gpublas_stubs[];
extern const Thunk gpublas_thunks[];
extern std::atomic<void*> gpublas_thunk_data[];
extern LastCaller gpublas_last_callers[];
extern EntryShard gpublas_entry_shards[];

// A stub leads here unless its last caller is calling again, and a thunk may. It calls the next function with the stub
// or the thunk's pointer, and jumps to the result.
void gpublas_detour();
const void* gpublas_find_destination(void* from, const void* return_address) noexcept;
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
#pragma GCC visibility pop

// Raised once a thunk's data is complete. ThreadSanitizer cannot see the loads by which a thunk gets there.
inline constinit std::atomic<int> thunks_ready{0};

void enter_with(void* pointer);
[[gnu::cold]] void* entered_without_shard() noexcept;

inline void* entered_with() {
#ifdef __SANITIZE_THREAD__
  static_cast<void>(thunks_ready.load());
#endif
  const EntryShard& shard = gpublas_entry_shards[shard_of_thread()];
  if (shard.owner.load(std::memory_order_relaxed) != thread_identity()) [[unlikely]]
    return entered_without_shard();
  return shard.entered_with.load(std::memory_order_relaxed);
}

inline std::span<const Stub> stubs() { return {__start_gpublas_stubs, __stop_gpublas_stubs}; }

}  // namespace gpublas::os

#ifdef __x86_64__
#define GPUBLAS_STUB_CODE "1: endbr64\n lea 1b(%rip), %r11\n jmp gpublas_arrive\n"
#else
#define GPUBLAS_STUB_CODE "1: hint 34\n adr x17, 1b\n b gpublas_arrive\n"
#endif

// All three are strings. `labels` is assembly code.
#define GPUBLAS_LAY_OUT_STUB(labels, name, body)                                              \
  asm(".pushsection .rodata\n 2: .asciz \"" name                                              \
      "\"\n .popsection\n"                                                                    \
      ".pushsection gpublas_stubs, \"ax\", %progbits\n .balign 32\n" labels GPUBLAS_STUB_CODE \
      ".org 1b + 24\n .long 2b - .\n .long " body " - .\n .popsection");
#define GPUBLAS_STUB(name, body) \
  GPUBLAS_LAY_OUT_STUB(".globl " name "\n .type " name ", %function\n .size " name ", 24\n" name ":\n", name, body)
