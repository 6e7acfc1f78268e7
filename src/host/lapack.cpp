#include "host/lapack.h"

#include <f77lapack.h>

#include <climits>
#include <memory>
#include <new>

#include "core/message.h"
#include "core/settings.h"
#include "host/discovery.h"
#include "host/fortran_call.h"
#include "host/gate.h"
#include "os/shared_library.h"
#include "os/threads.h"

namespace gpublas::host {
namespace {

constinit std::array<std::atomic<const char*>, kFamilies.size()> lapack_paths{};

// ilaver writes three integers, and so shows how wide they are.
bool is_lapack_of(const os::SharedLibrary& library, Family family) {
  if (library.is_gpublas()) return false;
  using Ilaver = void(Index*, Index*, Index*);
  auto* ilaver = reinterpret_cast<Ilaver*>(library.own_symbol(symbol_in(family, "ilaver_").data()));
  if (ilaver == nullptr) return true;
  Index major = -1, minor = 0, patch = 0;
  ilaver(&major, &minor, &patch);
  return (major >= 0) == is_wide(family);
}

// GPUBLAS_CPU_BLAS, else a library already in the process, else an installed one.
std::optional<os::SharedLibrary> find_lapack(const char* symbol, Family family) {
  const auto suits = [family](const os::SharedLibrary& library) { return is_lapack_of(library, family); };
  const auto open = [&](const char* name) -> std::optional<os::SharedLibrary> {
    const std::optional<os::SharedLibrary> library = *name != '\0' ? os::SharedLibrary::open(name) : std::nullopt;
    // Debian's liblapack.so.3 may be a shell that depends on the library with the code.
    void* address = library ? library->symbol(symbol) : nullptr;
    const std::optional<os::SharedLibrary> owner =
        address != nullptr ? os::SharedLibrary::containing(address) : std::nullopt;
    return owner && suits(*owner) ? owner : std::nullopt;
  };
  std::optional<os::SharedLibrary> found = open(settings().cpu_blas.data());
  if (!found) found = os::SharedLibrary::find_loaded(symbol, suits);
  if (found || family != Family::plain || settings().privileged) return found;
  for (const char* name : os::kOptimisedBlas) {
    if (!found) found = open(name);
  }
  return found ? found : open(os::kLapack);
}

// Threads race, as they do for the BLAS.
void* search_lapack(const Call& call, Family family) {
  if (os::Loading::was_cut_short()) return nullptr;
  const Search search;
  const os::CallerShielded shielded;
  const os::Loading loading;
  const auto symbol = fortran_symbol(call.routine, call.precision, family);
  const std::optional<os::SharedLibrary> library = find_lapack(symbol.data(), family);
  if (!library) return nullptr;
  if (lapack_paths[ordinal(family)].exchange(library->path()) != library->path()) guard_against_fork_and_exit();
  return library->own_symbol(symbol.data());
}

struct Found {
  void* function;
  Family names;
};

Found function_for(const Call& call, Family family) {
  LapackRoutine& known = lapack_routine(family, call.routine, call.precision);
  if (known.function == nullptr && !known.uses_plain) {
    if (void* function = search_lapack(call, family)) known.function = function;
  }
  if (void* function = known.function; function != nullptr || family == Family::plain) return {function, family};
  const Found plain = function_for(call, Family::plain);
  known.uses_plain = plain.function != nullptr;
  return plain;
}

// Nothing can stand in for the host during exit, so it is called then as it would be without us.
void visit_lapack(void* function, const Call& call) {
  const auto run = [&] { call_fortran(function, call); };
  if (!visit_when_open(run)) run();
}

// A call with 64-bit integers on a host with 32. Null, or why it cannot be made.
const char* run_narrowed(void* function, Call call) {
  if (call.a.needs_64_bits() || call.c.needs_64_bits())
    return "the host LAPACK has 32-bit integers, which cannot hold these sizes";
  Workspace work = *call.work;
  for (Matrix* array : {&work.numbers, &work.reals, &work.integers})
    array->cols = std::min<Index>(array->cols, INT_MAX);
  call.work = &work;

  const Matrix wide = call.b;
  const Index pivots = has_pivots(call.routine) ? wide.cols : 0;
  const std::unique_ptr<int[]> narrow(new (std::nothrow) int[pivots]());
  if (!narrow) return "there is no memory for 32-bit pivots";
  if (pivots > 0) call.b.point_at(narrow.get());
  for (Index i = 0; i < pivots; ++i) narrow[i] = static_cast<int>(wide.at<Index>(0, i));
  visit_lapack(function, call);
  for (Index i = 0; i < pivots && call.writes(Role::b); ++i) wide.at<Index>(0, i) = narrow[i];
  if (work.integers.data != nullptr) std::fill_n(work.integers.data + sizeof(int), sizeof(int), std::byte{});
  return nullptr;
}

}  // namespace

bool has_lapack(const Call& call) { return function_for(call, call.family).function != nullptr; }

void run_lapack(const Call& call) {
  const auto [function, names] = function_for(call, call.family);
  if (function != nullptr && is_wide(names) == is_wide(call.family)) return visit_lapack(function, call);
  const char* trouble = function != nullptr
                            ? run_narrowed(function, call)
                            : "no LAPACK was found. Install OpenBLAS or LAPACK, or name one in GPUBLAS_CPU_BLAS";
  if (trouble == nullptr) return;
  *call.work->info = GPUBLAS_NO_LAPACK;
  print_line("%s did nothing: %s", routine_name(call.routine, call.precision).data(), trouble);
}

const char* lapack_path(Family family) { return lapack_paths[ordinal(family)]; }

}  // namespace gpublas::host
