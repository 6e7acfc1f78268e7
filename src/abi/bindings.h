// The bindings of each exported routine, and which body suits each one's callers.
#pragma once

#include <bit>

#include "host/binding.h"
#include "os/stubs.h"

namespace gpublas::abi {

struct StubBinding : host::Binding {
  const os::Stub* stub = nullptr;
  const void* thunk = nullptr;                   // null once they have run out
  std::atomic<const host::HostBlas*> library{};  // that holds the original; null until it has been examined
  std::atomic<bool> is_underlinked{false};
  std::atomic<std::uint32_t> redirected_at{0};
  StubBinding* older = nullptr;
};

struct Callers {
  void* original = nullptr;
  bool is_relinked = false;
  bool is_below_dispatcher = false;
  bool is_underlinked = true;  // they are not linked to the library of the original
};

// Null if the address is not that of a stub.
inline const os::Stub* stub_at(const void* address) {
  const auto offset = std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(os::stubs().data());
  return offset < os::stubs().size_bytes() && offset % sizeof(os::Stub) == 0 ? static_cast<const os::Stub*>(address)
                                                                             : nullptr;
}
// Null if we have no such routine.
const os::Stub* stub_called(std::string_view name);
inline std::uintptr_t number_of(const os::Stub& stub) { return &stub - os::stubs().data(); }

// For a binding that is otherwise complete. It gets a thunk.
void add_to_list(StubBinding& binding, std::atomic<StubBinding*>& newest);
bool has_thunks_to_spare();

// Bindings last for the life of the process.
StubBinding& binding_for(const os::Stub& stub, const Callers& callers);
StubBinding* newest_binding(const os::Stub& stub);
// For when there is no memory: one with no library of its own, which lasts until this thread asks for another.
StubBinding& spare_binding(const os::Stub& stub);
// Null if the address is not that of a thunk.
StubBinding* binding_behind(const void* address);

// While gpublas is uninstalled, bindings lead straight to their callers' own functions, where they have any.
void set_passing_through(bool passes);
bool is_passing_through();
inline bool can_pass_through(const StubBinding& binding) { return binding.original != nullptr && !binding.is_relinked; }

inline bool is_resolved(const void* body) { return body != reinterpret_cast<const void*>(os::gpublas_detour); }
// Where the binding's calls must go. It is remembered, unless the callers' library cannot be examined now.
const void* resolve(StubBinding& binding) noexcept;

}  // namespace gpublas::abi
