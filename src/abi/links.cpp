#include "abi/links.h"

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

constinit std::array<std::atomic<StubLink*>, os::kMostStubs> newest_links{};
constinit std::atomic<std::size_t> thunks_taken{0};
constinit std::atomic<bool> passing_through{false};

// Null if there is none of that name.
const void* body_called(const Symbol& name) {
  const os::Stub* stub = stub_called(name.data());
  return stub != nullptr ? stub->body() : nullptr;
}

// The body for callers that speak as this library does, or null if we have none or cannot tell.
const void* body_like(const host::HostBlas& blas, const StubLink& link) {
  const host::Returns returns = blas.examine(link.name);
  if (!blas.has_ilp64_integers()) return link.is_relinked ? link.stub->body() : nullptr;
  const Naming names = naming_of(link.name);
  const Naming naming = names == Naming::plain && blas.is_ilp64() ? Naming::ilp64 : names;
  // A program that is linked to us follows our headers, whatever else it is linked to.
  if (link.is_relinked && naming == names) return link.stub->body();
  if (is_ilp64(naming) != blas.is_ilp64() || returns == host::Returns::unknown) return nullptr;
  const bool is_foreign = returns != host::Returns::plainly;
  if (naming == names && !is_foreign) return link.stub->body();
  const Symbol name = symbol_in(naming, plain_name(link.name).data());
  return body_called(is_foreign ? symbol_in(Naming::plain, name.data(), "foreign") : name);
}

// Whether the original may be probed and stood in for. Routines on a few numbers are left alone: no GPU could help.
bool is_standard_routine(const StubLink& link) {
  const std::optional<host::Counterpart> fortran = host::counterpart_of(link.name);
  if (link.is_relinked || !fortran) return link.is_relinked;
  const auto defines = [&](const char* symbol) { return os::is_defined(symbol, link.original); };
  if (is_linpack(fortran->routine)
          ? defines(host::kMarkOfR)
          : host::is_meant_as_standard(defines, naming_of(link.name), level(fortran->routine) == 3))
    return true;
  route::log_passed_through(link.name, os::path_of_module(link.original));
  return false;
}

// The loader would have kept it for these callers, but has bound them to us.
void keep_library_loaded(const StubLink& link) {
  const os::CallerShielded shielded;
  const os::Loading loading;
  os::SharedLibrary::containing(link.original);
}

// Its next call resolves it anew, and so keeps the library loaded.
void mark_underlinked(StubLink& link) {
  if (!link.is_underlinked.exchange(true) && link.original != nullptr && !passing_through)
    link.body = reinterpret_cast<const void*>(os::gpublas_detour);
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

// Threads that race may add two links that do the same.
void add_to_list(StubLink& link, std::atomic<StubLink*>& newest) {
  if (const std::size_t number = thunks_taken++; number < GPUBLAS_THUNKS) {
    os::gpublas_thunk_data[number] = static_cast<host::Link*>(&link);
    link.thunk = &os::gpublas_thunks[number];
  }
  ++os::thunks_ready;
  link.older = newest;
  while (!newest.compare_exchange_weak(link.older, &link)) continue;
}

bool has_thunks_to_spare() { return thunks_taken < GPUBLAS_THUNKS * 3 / 4; }

StubLink* newest_link(const os::Stub& stub) { return newest_links.at(number_of(stub)); }

StubLink& link_for(const os::Stub& stub, const Callers& callers) {
  const bool is_relinked = callers.is_relinked && callers.original != nullptr;
  for (StubLink* link = newest_link(stub); link != nullptr; link = link->older) {
    if (link->original != callers.original || link->is_relinked != is_relinked ||
        link->is_below_dispatcher != callers.is_below_dispatcher)
      continue;
    if (const host::HostBlas* library = link->library; library != nullptr && library->is_unloaded()) continue;
    if (callers.is_underlinked) mark_underlinked(*link);
    return *link;
  }
  auto* link = new StubLink;
  link->body = callers.original != nullptr ? reinterpret_cast<const void*>(os::gpublas_detour) : stub.body();
  link->name = stub.name();
  link->original = callers.original;
  link->is_below_dispatcher = callers.is_below_dispatcher;
  link->stub = &stub;
  link->is_relinked = is_relinked;
  link->is_underlinked = callers.is_underlinked;
  add_to_list(*link, newest_links[number_of(stub)]);
  return *link;
}

StubLink& spare_link(const os::Stub& stub) {
  thread_local constinit StubLink spare;
  std::construct_at(&spare);
  spare.body = stub.body();
  spare.name = stub.name();
  return spare;
}

StubLink* link_behind(const void* address) {
  const auto offset = std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(&os::gpublas_thunks[0]);
  if (offset >= GPUBLAS_THUNKS * sizeof(os::Thunk)) return nullptr;
  return static_cast<StubLink*>(static_cast<host::Link*>(os::gpublas_thunk_data[offset / sizeof(os::Thunk)].load()));
}

void set_passing_through(bool passes) {
  if (passing_through.exchange(passes) == passes) return;
  for (const os::Stub& stub : os::stubs()) {
    for (StubLink* link = newest_link(stub); link != nullptr; link = link->older) {
      if (can_pass_through(*link)) link->body = passes ? link->original : reinterpret_cast<void*>(os::gpublas_detour);
    }
  }
}

bool is_passing_through() { return passing_through; }

const void* resolve(StubLink& link) noexcept try {
  if (passing_through && can_pass_through(link)) return link.original;
  if (host::is_searching()) host::note_call_back();
  if (host::is_searching() || os::Loading::was_cut_short()) return link.original;
  if (link.is_underlinked) keep_library_loaded(link);
  if (!is_standard_routine(link)) return link.body = link.original;
  const host::HostBlas* blas = host::host_holding(link.original, link.name);
  if (blas == nullptr) return link.original;
  link.library = blas;
  const void* body = body_like(*blas, link);
  if (body == nullptr) route::log_passed_through(link.name, blas->path());
  return link.body = body != nullptr ? body : link.original;
} catch (const std::bad_alloc&) {
  // The next call tries again.
  return link.original;
}

}  // namespace gpublas::abi
