#include "host/lapack.h"

#include <f77lapack.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <memory>
#include <new>
#include <string_view>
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
  bool is_ilp64 = false;
  const char* path = nullptr;
};

bool is_below_dispatcher(const CallHead& call) {
  return call.host != nullptr && call.host->origin() == Origin::below_dispatcher;
}

// A norm has no integers but its sizes, so a LAPACK of either width serves.
bool has_routine(const os::SharedLibrary& library, const CallHead& call, const char* symbol, Naming names) {
  if (library.is_gpublas() || (is_below_dispatcher(call) && is_dispatcher(library))) return false;
  void* function = library.own_symbol(symbol);
  bool suits = function != nullptr;
  if (suits && has_info(call.routine))
    call_regardless([&] { suits = has_ilp64_info(function, call.routine, call.precision) == is_ilp64(names); });
  return suits;
}

enum class Where : std::uint8_t { named, elsewhere };

// The library in GPUBLAS_CPU_BLAS; or one that is already in the process, else an installed one.
std::optional<os::SharedLibrary> find_lapack(const CallHead& call, const char* symbol, Naming names, Where where) {
  const auto suits = [&](const os::SharedLibrary& library) { return has_routine(library, call, symbol, names); };
  const auto open = [&](const char* name) -> std::optional<os::SharedLibrary> {
    const std::optional<os::SharedLibrary> library = *name != '\0' ? os::SharedLibrary::open(name) : std::nullopt;
    // Debian's liblapack.so.3 may be a shell that depends on the library with the code.
    void* address = library ? library->symbol(symbol) : nullptr;
    const std::optional<os::SharedLibrary> owner =
        address != nullptr ? os::SharedLibrary::containing(address) : std::nullopt;
    return owner && suits(*owner) ? owner : std::nullopt;
  };
  if (where == Where::named) return open(settings().cpu_blas.data());
  std::optional<os::SharedLibrary> found =
      os::SharedLibrary::find_loaded(symbol, [&](const os::SharedLibrary& library) {
        return is_meant_as_standard(defined_by(library), names) && suits(library);
      });
  if (found || names != Naming::plain || settings().privileged) return found;
  if (has_room_for_a_host()) {
    for (const char* name : os::kOptimisedBlas) {
      if (!found) found = open(name);
    }
    if (!found) found = open(os::kLapack);
  }
  return found;
}

// Under the naming's own names, else under the plain ones.
Found search_lapack(const CallHead& call, Where where) {
  // In any library but the caller's own, such a name may stand for another routine.
  if (os::Loading::was_cut_short() || is_linpack(call.routine)) return {};
  const Search search;
  const os::CallerShielded shielded;
  const os::Loading loading;
  for (const Naming names : {call.naming, Naming::plain}) {
    const Symbol symbol = fortran_symbol(call.routine, call.precision, names);
    const std::optional<os::SharedLibrary> library = find_lapack(call, symbol.data(), names, where);
    if (library) guard(*library);
    if (library) return {library->own_symbol(symbol.data()), is_ilp64(names), library->path()};
    if (names == Naming::plain) break;
  }
  return {};
}

// Threads race, as they do for the BLAS.
Found function_for(const CallHead& call) {
  if (const HostBlas* own = call.host; own != nullptr && own->is_callers_own()) {
    if (void* function = own->function(call.routine, call.precision)) return {function, own->is_ilp64(), own->path()};
  }
  using ByNaming = std::array<std::array<std::atomic<const Found*>, 2>, kNamings.size()>;
  static constinit std::array<std::array<ByNaming, kPrecisions>, kRoutines> all{};
  std::atomic<const Found*>& known =
      all[ordinal(call.routine)][ordinal(call.precision)][ordinal(call.naming)][is_below_dispatcher(call) ? 1 : 0];
  if (const Found* earlier = known) return *earlier;
  Found found = search_lapack(call, Where::named);
  if (found.function == nullptr) found = search_lapack(call, Where::elsewhere);
  const Found* fresh = found.function != nullptr ? new (std::nothrow) Found(found) : nullptr;
  if (const Found* none = nullptr; !known.compare_exchange_strong(none, fresh)) delete fresh;
  return found;
}

void call_through_gate(void* function, const SolverCall& call) {
  const bool is_norm = call.host != nullptr && !has_info(call.routine);
  const Returns returns = is_norm ? call.host->examine(call.routine, call.precision, function) : Returns::plainly;
  call_regardless([&] { call_fortran(function, call, returns); });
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
  call_through_gate(function, call);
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
  const auto [function, has_ilp64_integers, path] = function_for(call.head());
  if (function == nullptr) return "no LAPACK was found. Install OpenBLAS or LAPACK, or name one in GPUBLAS_CPU_BLAS";
  try {
    if (has_ilp64_integers != is_ilp64(call.naming)) return run_narrowed(function, call);
  } catch (const std::bad_alloc&) {
    return "there is no memory for 32-bit integers";
  }
  call_through_gate(function, call);
  return nullptr;
}

}  // namespace

bool named_library_has(const CallHead& call) {
  return settings().cpu_blas.front() != '\0' && search_lapack(call, Where::named).function != nullptr;
}

void* lapack_function(const CallHead& call) {
  const Found found = function_for(call);
  return has_info(call.routine) && found.is_ilp64 == is_ilp64(call.naming) ? found.function : nullptr;
}

const char* lapack_path(const CallHead& call) { return is_linpack(call.routine) ? nullptr : function_for(call).path; }

bool is_lapack_of(const HostBlas& blas, const CallHead& call) {
  if (blas.is_callers_own()) return blas.function(call.routine, call.precision) != nullptr;
  const char* path = lapack_path(call);
  return path != nullptr && blas.path() != nullptr && std::string_view(path) == blas.path();
}

bool has_lapack(const SolverCall& call) {
  return call.host_function != nullptr || function_for(call.head()).function != nullptr;
}

void run_lapack(const SolverCall& call) {
  if (call.host_function != nullptr) return call_through_gate(call.host_function, call);
  const char* trouble = run_on_found_host(call);
  if (trouble == nullptr) return;
  call.set_info(GPUBLAS_NO_LAPACK);
  print_line("%s did nothing: %s", routine_name(call.routine, call.precision), trouble);
}

// LAPACK says what a query sets, but not what it leaves alone: oneMKL clears m, rank, ilo and ihi. So it gets other
// arrays. Like LAPACK's own drivers, we give it a stub for a matrix.
void leave_best_lengths(const SolverCall& call) {
  if (!call.has_lengths()) return;
  SolverCall query = call.as_query();
  const SolverFacts facts = call.facts();
  Index longest = 1, info = 0;
  for (const Operand& operand : facts.operands) longest = std::max(longest, operand.matrix.rows);
  const std::unique_ptr<void, decltype(&std::free)> zeros(std::calloc(longest, sizeof(Scalar)), std::free);
  if (!zeros) return;
  for (const Operand& operand : facts.operands) query.arguments[operand.position].address = zeros.get();
  query.arguments[query.position_of("info")].address = &info;
  run_lapack(query);
}

}  // namespace gpublas::host
