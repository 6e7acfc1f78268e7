// The links of each exported routine, and which body suits each one's callers.
#pragma once

#include <bit>

#include "host/link.h"
#include "os/stubs.h"

namespace gpublas::abi {

struct StubLink : host::Link {
  const os::Stub* stub = nullptr;
  const void* thunk = nullptr;                   // null once they have run out
  std::atomic<const host::HostBlas*> library{};  // that holds the original; null until it has been examined
  std::atomic<bool> is_underlinked{false};
  std::atomic<std::uint32_t> redirected_at{0};
  StubLink* older = nullptr;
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

// For a link that is otherwise complete. It gets a thunk.
void add_to_list(StubLink& link, std::atomic<StubLink*>& newest);
bool has_thunks_to_spare();

// Links last for the life of the process.
StubLink& link_for(const os::Stub& stub, const Callers& callers);
StubLink* newest_link(const os::Stub& stub);
// For when there is no memory: one with no library of its own, which lasts until this thread asks for another.
StubLink& spare_link(const os::Stub& stub);
// Null if the address is not that of a thunk.
StubLink* link_behind(const void* address);

// While gpublas is uninstalled, links lead straight to their callers' own functions, where they have any.
void set_passing_through(bool passes);
bool is_passing_through();
inline bool can_pass_through(const StubLink& link) { return link.original != nullptr && !link.is_relinked; }

inline bool is_resolved(const void* body) { return body != reinterpret_cast<const void*>(os::gpublas_detour); }
// Where the link's calls must go. It is remembered, unless the callers' library cannot be examined now.
const void* resolve(StubLink& link) noexcept;

}  // namespace gpublas::abi
