#include "host/discovery.h"

#include <new>

#include "core/message.h"
#include "core/settings.h"
#include "host/probe.h"

namespace gpublas::host {
namespace {

constexpr HostBlas kNoHost;

// Not libblas.so.3: where none of these is installed, that is Netlib's reference code.
constexpr std::array kInstalledNames{"libopenblas.so.0", "libflexiblas.so.3", "libmkl_rt.so.2", "libblis.so.4"};

thread_local bool searching = false;
thread_local bool called_back = false;

// Null if `library` is now in `blas`, else the reason why not.
const char* adopt(const SharedLibrary& library, HostBlas& blas) {
  if (library.is_gpublas()) return "it is gpublas itself";
  HostBlas candidate(library);
  const char* defect = find_defect(candidate, called_back);
  if (defect == nullptr) blas = candidate;
  return defect;
}

// A library that we loaded stays loaded even when refused: unloading a BLAS that has started threads is not safe.
const char* open_and_adopt(const char* name, HostBlas& blas) {
  const std::optional<SharedLibrary> library = SharedLibrary::open(name);
  return library ? adopt(*library, blas) : SharedLibrary::last_error();
}

HostBlas search() {
  HostBlas blas;
  if (settings().builtin_only) return blas;
  if (const char* named = settings().cpu_blas.data(); *named != '\0') {
    const char* defect = open_and_adopt(named, blas);
    if (defect == nullptr) return blas;
    static std::atomic_flag reported;
    if (!reported.test_and_set()) print_line("ignoring GPUBLAS_CPU_BLAS=%s: %s", named, defect);
  }
  const auto serves = [&](const SharedLibrary& library) {
    return library.own_symbol("dgemm_") != nullptr && adopt(library, blas) == nullptr;
  };
  // Reference code is still the host, so that no second BLAS is loaded, but the built-in kernels do its work.
  if (SharedLibrary::find_loaded(serves)) return is_optimised(blas) ? blas : HostBlas(blas.path());
  for (const char* name : kInstalledNames) {
    if (open_and_adopt(name, blas) == nullptr) break;
  }
  return blas;
}

}  // namespace

bool is_searching() { return searching; }

void retire() {
  static const HostBlas kRetired(host_blas().path());
  detail::chosen = &kRetired;
}

// Threads race instead of locking: one that holds the loader's lock, in a constructor, must not wait for our dlopen.
const HostBlas& detail::choose() {
  if (searching) {
    called_back = true;
    return kNoHost;
  }
  searching = true;
  const HostBlas* found = new (std::nothrow) HostBlas(search());
  searching = false;
  if (found == nullptr) return kNoHost;
  const HostBlas* earlier = nullptr;
  if (chosen.compare_exchange_strong(earlier, found)) return *found;
  delete found;
  return *earlier;
}

}  // namespace gpublas::host
