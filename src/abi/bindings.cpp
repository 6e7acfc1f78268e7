#include "abi/bindings.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <string_view>

#include "core/once.h"
#include "os/imports.h"
#include "route/log/call_log.h"

namespace gpublas::abi {
namespace {

#include "routines/stub_count.inc"
static_assert(kStubs <= os::kMostStubs);

constinit std::array<std::atomic<StubBinding*>, os::kMostStubs> newest_bindings{};
constinit std::atomic<std::size_t> thunks_taken{0};
constinit std::atomic<bool> passing_through{false};

// Null if there is none of that name.
const void* body_called(const Symbol& name) {
  const os::Stub* stub = stub_called(name.data());
  return stub != nullptr ? stub->body() : nullptr;
}

// The body for callers that speak as this library does, or null if we have none or cannot tell.
const void* body_like(const host::HostBlas& blas, const StubBinding& binding) {
  const host::Returns returns = blas.examine(binding.name);
  if (!blas.has_ilp64_integers()) return binding.is_relinked ? binding.stub->body() : nullptr;
  const Naming names = naming_of(binding.name);
  const Naming naming = names == Naming::plain && blas.is_ilp64() ? Naming::ilp64 : names;
  // A program that is linked to us follows our headers, whatever else it is linked to.
  if (binding.is_relinked && naming == names) return binding.stub->body();
  if (is_ilp64(naming) != blas.is_ilp64() || returns == host::Returns::unknown) return nullptr;
  const bool is_foreign = returns != host::Returns::plainly;
  if (naming == names && !is_foreign) return binding.stub->body();
  const Symbol name = symbol_in(naming, plain_name(binding.name).data());
  return body_called(is_foreign ? symbol_in(Naming::plain, name.data(), "foreign") : name);
}

// Whether the original may be probed and stood in for. Routines on a few numbers are left alone: no GPU could help.
bool is_standard_routine(const StubBinding& binding) {
  const std::optional<host::Counterpart> fortran = host::counterpart_of(binding.name);
  if (binding.is_relinked || !fortran) return binding.is_relinked;
  const auto defines = [&](const char* symbol) { return os::is_defined(symbol, binding.original); };
  if (is_linpack(fortran->routine)
          ? defines(host::kMarkOfR)
          : host::is_meant_as_standard(defines, naming_of(binding.name), level(fortran->routine) == 3))
    return true;
  route::log_passed_through(binding.name, os::path_of_module(binding.original));
  return false;
}

// The loader would have kept it for these callers, but has bound them to us.
void keep_library_loaded(const StubBinding& binding) {
  const os::CallerShielded shielded;
  const os::Loading loading;
  os::SharedLibrary::containing(binding.original);
}

// Its next call resolves it anew, and so keeps the library loaded.
void mark_underlinked(StubBinding& binding) {
  if (!binding.is_underlinked.exchange(true) && binding.original != nullptr && !passing_through)
    binding.body = reinterpret_cast<const void*>(os::gpublas_detour);
}

}  // namespace

const os::Stub* stub_called(std::string_view name) {
  static constinit std::array<const os::Stub*, os::kMostStubs> table{};
  const auto name_of = [](const os::Stub* stub) { return std::string_view(stub->name()); };
  const std::span by_name = once([] {
    const std::span used = std::span(table).first(os::stubs().size());
    std::iota(used.begin(), used.end(), os::stubs().data());
    std::ranges::sort(used, {}, decltype(name_of)());
    return used;
  });
  const auto found = std::ranges::lower_bound(by_name, name, {}, name_of);
  return found != by_name.end() && name_of(*found) == name ? *found : nullptr;
}

// Threads that race may add two bindings that do the same.
void add_to_list(StubBinding& binding, std::atomic<StubBinding*>& newest) {
  if (const std::size_t number = thunks_taken++; number < GPUBLAS_THUNKS) {
    os::gpublas_thunk_data[number] = static_cast<host::Binding*>(&binding);
    binding.thunk = &os::gpublas_thunks[number];
  }
  ++os::thunks_ready;
  binding.older = newest;
  while (!newest.compare_exchange_weak(binding.older, &binding)) continue;
}

bool has_thunks_to_spare() { return thunks_taken < GPUBLAS_THUNKS * 3 / 4; }

StubBinding* newest_binding(const os::Stub& stub) { return newest_bindings.at(number_of(stub)); }

StubBinding& binding_for(const os::Stub& stub, const Callers& callers) {
  const bool is_relinked = callers.is_relinked && callers.original != nullptr;
  for (StubBinding* binding = newest_binding(stub); binding != nullptr; binding = binding->older) {
    if (binding->original != callers.original || binding->is_relinked != is_relinked ||
        binding->is_below_dispatcher != callers.is_below_dispatcher)
      continue;
    if (const host::HostBlas* library = binding->library; library != nullptr && library->is_unloaded()) continue;
    if (callers.is_underlinked) mark_underlinked(*binding);
    return *binding;
  }
  auto* binding = new StubBinding;
  binding->body = callers.original != nullptr ? reinterpret_cast<const void*>(os::gpublas_detour) : stub.body();
  binding->name = stub.name();
  binding->original = callers.original;
  binding->is_below_dispatcher = callers.is_below_dispatcher;
  binding->stub = &stub;
  binding->is_relinked = is_relinked;
  binding->is_underlinked = callers.is_underlinked;
  add_to_list(*binding, newest_bindings[number_of(stub)]);
  return *binding;
}

StubBinding& spare_binding(const os::Stub& stub) {
  thread_local constinit StubBinding spare;
  std::construct_at(&spare);
  spare.body = stub.body();
  spare.name = stub.name();
  return spare;
}

StubBinding* binding_behind(const void* address) {
  const auto offset = std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(&os::gpublas_thunks[0]);
  if (offset >= GPUBLAS_THUNKS * sizeof(os::Thunk)) return nullptr;
  return static_cast<StubBinding*>(
      static_cast<host::Binding*>(os::gpublas_thunk_data[offset / sizeof(os::Thunk)].load()));
}

void set_passing_through(bool passes) {
  if (passing_through.exchange(passes) == passes) return;
  for (const os::Stub& stub : os::stubs()) {
    for (StubBinding* binding = newest_binding(stub); binding != nullptr; binding = binding->older) {
      if (can_pass_through(*binding))
        binding->body = passes ? binding->original : reinterpret_cast<void*>(os::gpublas_detour);
    }
  }
}

bool is_passing_through() { return passing_through; }

const void* resolve(StubBinding& binding) noexcept try {
  if (passing_through && can_pass_through(binding)) return binding.original;
  if (host::is_searching()) host::note_call_back();
  if (host::is_searching() || os::Loading::was_cut_short()) return binding.original;
  if (binding.is_underlinked) keep_library_loaded(binding);
  if (!is_standard_routine(binding)) return binding.body = binding.original;
  const host::HostBlas* blas = host::host_holding(binding.original, binding.name);
  if (blas == nullptr) return binding.original;
  binding.library = blas;
  const void* body = body_like(*blas, binding);
  if (body == nullptr) route::log_passed_through(binding.name, blas->path());
  return binding.body = body != nullptr ? body : binding.original;
} catch (const std::bad_alloc&) {
  // The next call tries again.
  return binding.original;
}

}  // namespace gpublas::abi
