#include "host/discovery.h"

#include <new>

#include "core/message.h"
#include "core/settings.h"
#include "host/gate.h"
#include "host/probe.h"
#include "os/threads.h"

namespace gpublas::host {
namespace {

constexpr HostBlas kNoHost;

thread_local bool searching = false;
thread_local bool called_back = false;

// Null if `library` is now in `blas`, else the reason why not.
const char* adopt(const os::SharedLibrary& library, Family family, HostBlas& blas) {
  if (library.is_gpublas()) return "it is gpublas itself";
  // Many threads may be adopting the same library.
  static constinit std::atomic<const char*> guarded{nullptr};
  if (guarded.exchange(library.path()) != library.path()) guard_against_fork_and_exit();
  HostBlas candidate(library, family);
  const char* defect = "the process is exiting";
  visit_when_open([&] { defect = find_defect(candidate, called_back); });
  if (defect == nullptr) blas = candidate;
  return defect;
}

// A library that we loaded stays loaded even when refused: unloading a BLAS that has started threads is not safe.
const char* open_and_adopt(const char* name, Family family, HostBlas& blas) {
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::open(name);
  return library ? adopt(*library, family, blas) : os::SharedLibrary::last_error();
}

// Under the family's own names if it has them, else under the plain ones.
bool adopt_named(const char* name, Family family, HostBlas& blas) {
  if (family != Family::plain && open_and_adopt(name, family, blas) == nullptr) return true;
  const char* defect = open_and_adopt(name, Family::plain, blas);
  static std::atomic_flag reported;
  if (defect != nullptr && !reported.test_and_set()) print_line("ignoring GPUBLAS_CPU_BLAS=%s: %s", name, defect);
  return defect == nullptr;
}

bool adopt_loaded(Family family, HostBlas& blas) {
  const auto serves = [&](const os::SharedLibrary& library) { return adopt(library, family, blas) == nullptr; };
  if (!os::SharedLibrary::find_loaded(symbol_in(family, "dgemm_").data(), serves)) return false;
  // Reference code is still the host, so that no second BLAS is loaded, but the built-in kernels do its work.
  visit_when_open([&] {
    if (!is_optimised(blas)) blas = HostBlas(blas.path());
  });
  return true;
}

HostBlas search(Family family) {
  HostBlas blas;
  const Search search;
  if (!search.admitted() || settings().builtin_only || os::Loading::was_cut_short()) return blas;
  const os::CallerShielded shielded;
  const os::Loading loading;
  if (const char* named = settings().cpu_blas.data(); *named != '\0' && adopt_named(named, family, blas)) return blas;
  if (adopt_loaded(family, blas) || (family != Family::plain && adopt_loaded(Family::plain, blas))) return blas;
  for (const char* name : os::kOptimisedBlas) {
    if (settings().privileged || open_and_adopt(name, Family::plain, blas) == nullptr) break;
  }
  return blas;
}

}  // namespace

bool is_searching() { return searching; }

// Threads race instead of locking: one that holds the loader's lock, in a constructor, must not wait for our dlopen.
const HostBlas& detail::choose(Family family) {
  if (searching) {
    called_back = true;
    return kNoHost;
  }
  if (os::must_work_alone()) return kNoHost;
  searching = true;
  HostBlas* found = new (std::nothrow) HostBlas(search(family));
  searching = false;
  if (found == nullptr) return kNoHost;
  if (found->names() != family) found->drop_twins();
  const HostBlas* earlier = nullptr;
  if (chosen[ordinal(family)].compare_exchange_strong(earlier, found)) return *found;
  delete found;
  return *earlier;
}

}  // namespace gpublas::host
