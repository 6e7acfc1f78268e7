// Tells callers apart. Each GOT entry through which a module calls one of our stubs is pointed at a thunk instead,
// which enters the right body with the right Binding. A call that still comes to a stub is traced by its return
// address.
#include "abi/arrival.h"

#include <link.h>

#include <algorithm>
#include <bit>
#include <exception>

#include "abi/bindings.h"
#include "abi/install.h"
#include "abi/linpack.h"
#include "abi/other_lapack.h"
#include "core/settings.h"
#include "host/gate.h"
#include "os/imports.h"
#include "os/machine.h"
#include "os/threads.h"
#include "route/log/tally.h"
#include "route/shortcut.h"

namespace gpublas::abi {
namespace {

// The bindings of calls that come through a pointer, by return address. A key is stored mixed with its binding, so that
// a torn entry matches nothing.
class Sites {
 public:
  static std::uintptr_t key(const os::Stub& stub, const void* site, bool is_nested) {
    return std::bit_cast<std::uintptr_t>(site) ^ (2 * (number_of(stub) + 1) + (is_nested ? 1 : 0)) << 48;
  }

  [[nodiscard]] StubBinding* find(std::uintptr_t key) const {
    for (std::size_t probe = 0; probe < kProbes; ++probe) {
      const Entry& entry = entries_[place(key, probe)];
      StubBinding* binding = entry.binding.load(std::memory_order_acquire);
      if ((entry.mixed.load(std::memory_order_relaxed) ^ std::bit_cast<std::uintptr_t>(binding)) == key) return binding;
    }
    return nullptr;
  }

  void add(std::uintptr_t key, StubBinding& binding) {
    std::size_t probe = 0;
    while (probe + 1 < kProbes && entries_[place(key, probe)].binding != nullptr) ++probe;
    Entry& entry = entries_[place(key, probe)];
    entry.mixed = key ^ std::bit_cast<std::uintptr_t>(&binding);
    entry.binding = &binding;
    is_used_ = true;
  }

  void clear() {
    if (!is_used_.exchange(false)) return;
    for (Entry& entry : entries_) {
      entry.mixed = 0;
      entry.binding = nullptr;
    }
    for (const os::Stub& stub : os::stubs()) os::gpublas_last_callers[number_of(stub)].mixed_return_address = 0;
  }

 private:
  static constexpr int kBits = 12;
  static constexpr std::size_t kProbes = 8;
  struct Entry {
    std::atomic<std::uintptr_t> mixed;
    std::atomic<StubBinding*> binding;
  };

  static std::size_t place(std::uintptr_t key, std::size_t probe) {
    return ((key * 0x9E3779B97F4A7C15ULL >> (64 - kBits)) + probe) % (1U << kBits);
  }

  std::array<Entry, 1U << kBits> entries_{};
  std::atomic<bool> is_used_{false};
};
constinit Sites sites;

// Counts the GOT entries that calls, and not loads, have had redirected.
constinit std::atomic<std::uint32_t> late_redirections{0};

const char* name_at(const void* address) {
  const os::Stub* stub = stub_at(address);
  return stub != nullptr ? stub->name() : nullptr;
}

StubBinding& binding_of(const os::Import& import) {
  return binding_for(
      *stub_at(import.found),
      {.original = import.original, .is_relinked = import.is_relinked, .is_underlinked = import.is_underlinked});
}

void send_to_thunks(std::vector<os::Import>& imports, bool inside_loader) {
  for (os::Import& import : imports) {
    StubBinding& binding = binding_of(import);
    import.instead = is_passing_through() && can_pass_through(binding) ? binding.original : binding.thunk;
    if (!inside_loader) binding.redirected_at = ++late_redirections;
  }
  os::redirect(imports, inside_loader);
}

struct Traced {
  StubBinding* binding = nullptr;
  bool lasts = true;  // for later calls from the same place
};

// The loader fills a lazy GOT entry at its first call, so a GOT entry that holds the stub shows who is calling.
Traced through_got_entry(const os::Stub& stub, const void* module) {
  std::vector<os::Import> imports = os::imports_of(module, name_at);
  // Other GOT entries are left for their own calls to find.
  std::erase_if(imports, [&](const os::Import& import) { return import.found != &stub; });
  send_to_thunks(imports, false);
  // A GOT entry that cannot be changed says nothing about another module's call.
  if (module == nullptr) std::erase_if(imports, [](const os::Import& import) { return import.instead == nullptr; });
  if (imports.empty()) return {};
  return {&binding_of(imports.back()), imports.back().instead == nullptr};
}

// The module may have copied the address before its GOT entry was changed.
StubBinding* binding_in_module(const os::Stub& stub, const void* site) {
  StubBinding* found = nullptr;
  os::for_each_imported_address(site, [&](const void* address) {
    if (StubBinding* binding = binding_behind(address); binding != nullptr && binding->stub == &stub) found = binding;
  });
  return found;
}

Traced trace(const os::Stub& stub, const void* site, bool is_nested) {
  const std::uint32_t arrived_at = late_redirections;
  const os::CallerShielded shielded;
  // After a tail call, the return address is not in the calling module.
  for (const void* module : {site, static_cast<const void*>(nullptr)}) {
    if (const Traced traced = through_got_entry(stub, module); traced.binding != nullptr) return traced;
  }
  // Another thread, that came through the same GOT entry, may have changed it just now.
  for (StubBinding* binding = newest_binding(stub); binding != nullptr; binding = binding->older) {
    if (binding->redirected_at > arrived_at) return {binding, false};
  }
  // A host that calls us through a pointer has been told to, and must not get the call back.
  if (is_nested) return {&binding_for(stub, {.is_below_dispatcher = true})};
  // A pointer from dlsym goes to the library from which its module imports that name, or else to the first global one.
  if (StubBinding* binding = binding_in_module(stub, site)) return {binding};
  return {&binding_for(stub, {.original = os::hidden_global(stub.name())})};
}

// Then the same place may call us both for the program and for ourselves.
bool may_be_dispatching(const os::Stub& stub, const void* site) {
  return os::is_defined(stub.name(), site) ||
         std::ranges::any_of(host::kDispatcherMarks, [](const char* mark) { return os::is_defined(mark, nullptr); });
}

[[gnu::noinline]] StubBinding& trace_and_remember(const os::Stub& stub, const void* site, bool is_nested) {
  const auto [binding, lasts] = trace(stub, site, is_nested);
  if (host::is_searching() && binding->is_below_dispatcher) host::note_call_back();
  if (!lasts || host::is_searching()) return *binding;
  sites.add(Sites::key(stub, site, is_nested), *binding);
  if (!is_nested && !may_be_dispatching(stub, site)) {
    os::LastCaller& last = os::gpublas_last_callers[number_of(stub)];
    host::Binding* pointer = binding;
    last.pointer = pointer;
    last.mixed_return_address = std::bit_cast<std::uintptr_t>(site) ^ std::bit_cast<std::uintptr_t>(pointer);
  }
  return *binding;
}

StubBinding& binding_of_call(const os::Stub& stub, const void* site) {
  const bool is_nested = host::ActiveCall::is_under_way();
  StubBinding* known = sites.find(Sites::key(stub, site, is_nested));
  return known != nullptr ? *known : trace_and_remember(stub, site, is_nested);
}

}  // namespace

void redirect_new_modules() noexcept try {
  os::remember_cpus();
  const os::Changes changes = os::changes_since_last_load();
  const std::size_t count = changes.loads;
  if (changes.has_unloaded)
    host::forget_hosts_unless([count](const void* library) { return os::is_older_module(library, count); });
  std::vector<os::Import> imports = count > 0 ? os::imports_of_newest(count, name_at) : std::vector<os::Import>();
  sites.clear();
  if (count > 0) route::close_shortcuts();
  send_to_thunks(imports, true);
  if (count == 0 || is_passing_through()) return;
  take_over_linpack(count);
  take_over_if_installed({count});
  // Before it has made a call, it may start workers that do.
  if (expects_totals() && (watch_other_lapack({count}) || !imports.empty())) route::Tally::open();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first calls will do it
}

}  // namespace gpublas::abi

using namespace gpublas;

const void* os::gpublas_find_destination(void* from, const void* return_address) noexcept {
  const Stub* stub = abi::stub_at(from);
  abi::StubBinding* binding = static_cast<abi::StubBinding*>(static_cast<host::Binding*>(from));
  try {
    if (stub != nullptr) binding = &abi::binding_of_call(*stub, return_address);
  } catch (const std::exception&) {
    binding = &abi::spare_binding(*stub);
  }
  if (stub == nullptr) static_cast<void>(thunks_ready.load());
  const void* body = binding->body.load(std::memory_order_acquire);
  if (!abi::is_resolved(body)) body = abi::resolve(*binding);
  enter_with(static_cast<host::Binding*>(binding));
  return body;
}

// Meant for profilers, this is called by every module's start-up code: after its GOT entries are filled, and before its
// constructors. So no module has used or copied one of our addresses yet. A program that exports its own, as with -pg,
// hides loads from us. A plugin's first call may then be credited to another plugin, if it is a tail call.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default"), gnu::no_sanitize("address", "thread")]] void __gmon_start__() noexcept {
  // In the service we are the program. It has no callers to redirect, and a sanitizer would not be ready yet.
  const link_map* program = _r_debug.r_map;
  if (program == nullptr || program->l_ld != _DYNAMIC) abi::redirect_new_modules();
}
