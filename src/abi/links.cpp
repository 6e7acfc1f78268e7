#include "abi/links.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <string_view>

#include "core/once.h"
#include "core/settings.h"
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

// Routines on a few numbers, which no GPU could speed up.
bool is_scalar(std::string_view name) {
  return name.find("rotg") != name.npos || name.find("rotmg") != name.npos || name.find("cabs1") != name.npos;
}

// The body for callers that speak as this library does, or null if we have none or cannot tell.
const void* body_like(const host::HostBlas& blas, const StubLink& link) {
  if (!blas.has_wide_integers()) return link.is_relinked ? link.stub->body() : nullptr;
  const Naming names = naming_of(link.name);
  const Naming naming = names == Naming::plain && blas.is_wide() ? Naming::wide : names;
  const host::Returns returns = host::returns_of(blas, link.name);
  // A program that is linked to us follows our headers, whatever else it is linked to.
  if (link.is_relinked && naming == names) return link.stub->body();
  if (is_wide(naming) != blas.is_wide() || returns == host::Returns::unknown) return nullptr;
  const bool is_foreign = returns != host::Returns::plainly;
  if (naming == names && !is_foreign) return link.stub->body();
  const Symbol name = symbol_in(naming, plain_name(link.name).data());
  return body_called(is_foreign ? symbol_in(Naming::plain, name.data(), "foreign") : name);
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
    if (link->original == callers.original && link->is_relinked == is_relinked &&
        link->is_below_dispatcher == callers.is_below_dispatcher)
      return *link;
  }
  auto* link = new StubLink;
  link->body = callers.original != nullptr ? reinterpret_cast<const void*>(os::gpublas_detour) : stub.body();
  link->name = stub.name();
  link->original = callers.original;
  link->is_below_dispatcher = callers.is_below_dispatcher;
  link->stub = &stub;
  link->is_relinked = is_relinked;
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

const void* settle(StubLink& link) {
  if (passing_through && can_pass_through(link)) return link.original;
  if (is_scalar(link.name) && !link.is_relinked && !settings().builtin_only) return link.body = link.original;
  if (host::is_searching()) host::note_call_back();
  const host::HostBlas* blas = host::host_holding(link.original, naming_of(link.name));
  if (blas == nullptr) return link.original;
  const void* body = body_like(*blas, link);
  if (body == nullptr) route::log_passed_through(link.name, *blas);
  return link.body = body != nullptr ? body : link.original;
}

}  // namespace gpublas::abi
