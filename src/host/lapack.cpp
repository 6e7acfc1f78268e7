#include "host/lapack.h"

#include <f77lapack.h>

#include <atomic>
#include <climits>
#include <memory>
#include <new>
#include <vector>

#include "core/message.h"
#include "core/settings.h"
#include "host/discovery.h"
#include "host/fortran_call.h"
#include "host/gate.h"
#include "host/probe.h"
#include "os/shared_library.h"
#include "os/threads.h"

namespace gpublas::host {
namespace {

struct Found {
  void* function = nullptr;
  bool is_wide = false;
  const char* path = nullptr;
};

bool is_lapack_of(const os::SharedLibrary& library, Naming naming, bool below_dispatcher) {
  if (library.is_gpublas() || (below_dispatcher && is_dispatcher(library))) return false;
  void* ilaver = library.own_symbol(symbol_in(naming, "ilaver_").data());
  bool is_wide_one = is_wide(naming);
  if (ilaver != nullptr) visit_regardless([&] { is_wide_one = writes_wide_integers(ilaver); });
  return is_wide_one == is_wide(naming);
}

enum class Where : std::uint8_t { named, anywhere };

// GPUBLAS_CPU_BLAS, else a library already in the process, else an installed one.
std::optional<os::SharedLibrary> find_lapack(const char* symbol, Naming naming, bool below_dispatcher, Where where) {
  const auto suits = [&](const os::SharedLibrary& library) { return is_lapack_of(library, naming, below_dispatcher); };
  const auto open = [&](const char* name) -> std::optional<os::SharedLibrary> {
    const std::optional<os::SharedLibrary> library = *name != '\0' ? os::SharedLibrary::open(name) : std::nullopt;
    // Debian's liblapack.so.3 may be a shell that depends on the library with the code.
    void* address = library ? library->symbol(symbol) : nullptr;
    const std::optional<os::SharedLibrary> owner =
        address != nullptr ? os::SharedLibrary::containing(address) : std::nullopt;
    return owner && suits(*owner) ? owner : std::nullopt;
  };
  std::optional<os::SharedLibrary> found = open(settings().cpu_blas.data());
  if (where == Where::named) return found;
  if (!found) found = os::SharedLibrary::find_loaded(symbol, suits);
  if (found || naming != Naming::plain || settings().privileged) return found;
  if (has_room_for_a_host()) {
    for (const char* name : os::kOptimisedBlas) {
      if (!found) found = open(name);
    }
    if (!found) found = open(os::kLapack);
  }
  return found;
}

bool is_below_dispatcher(const CallHead& call) {
  return call.host != nullptr && call.host->origin() == Origin::below_dispatcher;
}

// Under the naming's own names, else under the plain ones.
Found search_lapack(const CallHead& call, Where where) {
  if (os::Loading::was_cut_short()) return {};
  const Search search;
  const os::CallerShielded shielded;
  const os::Loading loading;
  for (const Naming names : {call.naming, Naming::plain}) {
    const Symbol symbol = fortran_symbol(call.routine, call.precision, names);
    const std::optional<os::SharedLibrary> library =
        find_lapack(symbol.data(), names, is_below_dispatcher(call), where);
    if (library) guard(*library);
    if (library) return {library->own_symbol(symbol.data()), is_wide(names), library->path()};
    if (names == Naming::plain) break;
  }
  return {};
}

// Threads race, as they do for the BLAS.
Found function_for(const CallHead& call) {
  if (const HostBlas* own = call.host; own != nullptr && own->is_callers_own()) {
    if (void* function = own->function(call.routine, call.precision)) return {function, own->is_wide(), own->path()};
  }
  using ByNaming = std::array<std::array<std::atomic<const Found*>, 2>, kNamings.size()>;
  static constinit std::array<std::array<ByNaming, kPrecisions>, kRoutines> all{};
  std::atomic<const Found*>& known =
      all[ordinal(call.routine)][ordinal(call.precision)][ordinal(call.naming)][is_below_dispatcher(call) ? 1 : 0];
  if (const Found* earlier = known) return *earlier;
  const Found found = search_lapack(call, Where::anywhere);
  const Found* fresh = found.function != nullptr ? new (std::nothrow) Found(found) : nullptr;
  if (const Found* none = nullptr; !known.compare_exchange_strong(none, fresh)) delete fresh;
  return found;
}

void visit_lapack(void* function, const SolverCall& call) {
  const Returns returns = call.host != nullptr ? call.host->returns_of_lapack() : Returns::plainly;
  visit_regardless([&] { call_fortran(function, call, returns); });
}

// A call with 64-bit integers on a host with 32. Null, or why it cannot be made. Throws std::bad_alloc.
const char* run_narrowed(void* function, const SolverCall& wide) {
  SolverCall call = wide;
  call.naming = Naming::plain;
  for (std::size_t position = 0; const Parameter& parameter : call.parameters()) {
    Index& value = call.arguments[position++].value;
    if (parameter.kind == Parameter::Kind::length || parameter.kind == Parameter::Kind::bound)
      value = std::clamp<Index>(value, INT_MIN, INT_MAX);
    if (value > INT_MAX) return "the host LAPACK has 32-bit integers, which cannot hold these sizes";
  }
  const SolverFacts facts = wide.facts();
  std::vector<std::pair<Operand, std::vector<int>>> copies;
  for (const Operand& operand : facts.operands) {
    if (operand.element != Element::integer || facts.is_query || operand.matrix.rows == 0) continue;
    std::vector<int>& narrow = copies.emplace_back(operand, operand.matrix.rows).second;
    for (Index i = 0; i < operand.matrix.rows; ++i) narrow[i] = static_cast<int>(operand.matrix.at<Index>(i, 0));
    call.arguments[operand.position].address = narrow.data();
  }
  visit_lapack(function, call);
  wide.set_info(call.info());
  for (const auto& [operand, narrow] : copies) {
    if (operand.is_written()) std::ranges::copy(narrow, &operand.matrix.at<Index>(0, 0));
  }
  // The first element of a workspace is its best length.
  for (const Scratch& scratch : facts.scratch) {
    auto* halves = static_cast<int*>(call.arguments[scratch.position].address);
    if (scratch.element == Element::integer && call.info() >= 0 && halves != nullptr) halves[1] = 0;
  }
  return nullptr;
}

const char* run_on_found_host(const SolverCall& call) {
  const auto [function, has_wide_integers, path] = function_for(call.head());
  if (function == nullptr) return "no LAPACK was found. Install OpenBLAS or LAPACK, or name one in GPUBLAS_CPU_BLAS";
  try {
    if (has_wide_integers != is_wide(call.naming)) return run_narrowed(function, call);
  } catch (const std::bad_alloc&) {
    return "there is no memory for 32-bit integers";
  }
  visit_lapack(function, call);
  return nullptr;
}

}  // namespace

bool named_library_has(const CallHead& call) {
  return settings().cpu_blas.front() != '\0' && search_lapack(call, Where::named).function != nullptr;
}

void* lapack_function(const CallHead& call) {
  const Found found = function_for(call);
  return found.is_wide == is_wide(call.naming) ? found.function : nullptr;
}

const char* lapack_path(const CallHead& call) { return function_for(call).path; }

bool has_lapack(const SolverCall& call) {
  return call.host_function != nullptr || function_for(call.head()).function != nullptr;
}

void run_lapack(const SolverCall& call) {
  if (call.host_function != nullptr) return visit_lapack(call.host_function, call);
  const char* trouble = run_on_found_host(call);
  if (trouble == nullptr) return;
  call.set_info(GPUBLAS_NO_LAPACK);
  print_line("%s did nothing: %s", routine_name(call.routine, call.precision), trouble);
}

}  // namespace gpublas::host
