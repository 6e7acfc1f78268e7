#include "host/discovery.h"

#include <atomic>
#include <memory>
#include <new>
#include <utility>

#include "core/message.h"
#include "core/settings.h"
#include "host/gate.h"
#include "host/probe.h"
#include "os/machine.h"
#include "os/threads.h"

namespace gpublas::host {
namespace {

constinit const HostBlas kNoHost;

thread_local bool searching = false;
thread_local bool called_back = false;

class Searching {
 public:
  [[nodiscard]] bool may_load() const { return search_.admitted(); }

 private:
  Search search_;
  Probing probing_;
  os::Loading loading_;
};

// oneMKL starts OpenMP when it is first asked about threads, and that adds fork handlers which ours must precede.
void take_on(const HostBlas& blas) {
  const os::CallerShielded shielded;
  if (blas.threads().count() > 0 && !blas.is_openblas()) guard_against_fork_and_exit();
  blas.threads().enrol();
}

// Looks for the host of callers that have none. A HostBlas is too large for a small stack, so it is made in place.
class Finder {
 public:
  Finder(Naming naming, Origin origin, HostBlas& result) : naming_(naming), origin_(origin), blas_(result) {}

  void search() {
    if (const char* named = settings().cpu_blas.data(); *named != '\0' && adopt_named(named)) return;
    if (adopt_loaded(naming_) || (naming_ != Naming::plain && adopt_loaded(Naming::plain))) return;
    if (settings().privileged || !has_room_for_a_host()) return;
    for (const char* name : os::kOptimisedBlas) {
      if (open_and_adopt(name, Naming::plain, origin_) == nullptr) return;
    }
  }

  // Reference code is still the host, so that no second BLAS is loaded, but the built-in kernels do its work.
  bool adopt_present(const os::SharedLibrary& library, Naming names) {
    if (!is_meant_as_standard(defined_by(library), names, true) || adopt(library, names, origin_) != nullptr)
      return false;
    call_when_open([&] {
      if (!is_optimised(blas_)) std::construct_at(&blas_, origin_, library.path());
    });
    return true;
  }

 private:
  const char* find_defect() {
    void* dgemm = blas_.function(Routine::gemm, Precision::d);
    if (dgemm == nullptr) return "it has no dgemm_ other than that of gpublas";
    called_back = false;
    const bool is_standard = blas_.examine(Routine::gemm, Precision::d, dgemm) != Returns::unknown;
    if (called_back) return "its routines call back into gpublas";
    if (!is_standard) return "its dgemm_ is not the standard one";
    if (!blas_.has_ilp64_integers()) return "the width of its integers cannot be established";
    if (blas_.is_ilp64() && !is_ilp64(naming_)) return "it takes 64-bit integers";
    blas_.find_thread_control();
    return nullptr;
  }

  // Null if `library` is now the result, else the reason why not.
  const char* adopt(const os::SharedLibrary& library, Naming names, Origin origin) {
    if (library.is_gpublas()) return "it is gpublas itself";
    if (origin_ == Origin::below_dispatcher && is_dispatcher(library)) return "it passes its calls on to gpublas";
    guard(library);
    std::construct_at(&blas_, library, names, origin_ == Origin::found ? origin : origin_);
    const char* defect = "the process is exiting";
    call_when_open([&] { defect = find_defect(); });
    if (defect != nullptr) std::construct_at(&blas_, origin_);
    return defect;
  }

  // A library that we loaded stays loaded even when refused: unloading a BLAS that has started threads is not safe.
  const char* open_and_adopt(const char* name, Naming names, Origin origin) {
    const std::optional<os::SharedLibrary> library = os::SharedLibrary::open(name);
    return library ? adopt(*library, names, origin) : os::SharedLibrary::last_error();
  }

  // Under the naming's own names if it has them, else under the plain ones.
  bool adopt_named(const char* name) {
    if (naming_ != Naming::plain && open_and_adopt(name, naming_, Origin::named) == nullptr) return true;
    const char* defect = open_and_adopt(name, Naming::plain, Origin::named);
    static std::atomic_flag reported;
    if (defect != nullptr && !reported.test_and_set()) print_line("ignoring GPUBLAS_CPU_BLAS=%s: %s", name, defect);
    return defect == nullptr;
  }

  bool adopt_loaded(Naming names) {
    const auto serves = [&](const os::SharedLibrary& library) { return adopt_present(library, names); };
    return os::SharedLibrary::find_loaded(symbol_in(names, "dgemm_").data(), serves).has_value();
  }

  Naming naming_;
  Origin origin_;
  HostBlas& blas_;
};

struct Owned {
  const void* library;
  Naming names;
  HostBlas blas = HostBlas();
  Owned* older = nullptr;
};
constinit std::atomic<Owned*> newest_owned{nullptr};

const HostBlas* known_host(const Owned* first, const void* library, Naming names, Origin origin) {
  for (const Owned* owned = first; owned != nullptr; owned = owned->older) {
    if (owned->library == library && owned->names == names && owned->blas.origin() == origin &&
        !owned->blas.is_unloaded())
      return &owned->blas;
  }
  return nullptr;
}

}  // namespace

void guard(const os::SharedLibrary& library) {
  // Many threads may be adopting the same library.
  static constinit std::atomic<const char*> guarded{nullptr};
  if (guarded.exchange(library.path()) != library.path()) guard_against_fork_and_exit();
}

// OpenBLAS maps a buffer and a stack for each thread, and if that fails tries again for ever.
bool has_room_for_a_host() {
  constexpr std::size_t kLibraryBytes = 256 << 20, kBytesPerThread = 256 << 20;
  return os::spare_address_space() >= kLibraryBytes + kBytesPerThread * usable_cpus();
}

Probing::Probing() : was_searching_(std::exchange(searching, true)) {}
Probing::~Probing() { searching = was_searching_; }

bool is_searching() { return searching; }
void note_call_back() { called_back = true; }
const HostBlas& no_host() { return kNoHost; }

// Threads race instead of locking: one that holds the loader's lock, in a constructor, must not wait for our dlopen.
const HostBlas* found_host(Naming naming, bool below_dispatcher) {
  static constinit std::array<std::array<std::atomic<const HostBlas*>, 2>, kNamings.size()> all{};
  std::atomic<const HostBlas*>& chosen = all[ordinal(naming)][below_dispatcher ? 1 : 0];
  if (const HostBlas* known = chosen.load(std::memory_order_acquire)) return known;
  if (searching) note_call_back();
  if (searching || os::must_work_alone()) return nullptr;
  const Origin origin = below_dispatcher ? Origin::below_dispatcher : Origin::found;
  std::unique_ptr<HostBlas> found(new (std::nothrow) HostBlas(origin));
  if (!found) return nullptr;
  if (!settings().builtin_only && !os::Loading::was_cut_short()) {
    if (const Searching search; search.may_load()) Finder(naming, origin, *found).search();
  }
  if (const HostBlas* earlier = nullptr; !chosen.compare_exchange_strong(earlier, found.get())) return earlier;
  take_on(*found);
  return found.release();
}

const HostBlas* host_holding(const void* function, const char* name, Origin origin) {
  const Naming names = naming_of(name);
  if (searching || os::Loading::was_cut_short()) return nullptr;
  const void* identity = os::SharedLibrary::identity_at(function);
  if (const HostBlas* known = known_host(newest_owned, identity, names, origin)) return known;
  std::unique_ptr<Owned> fresh(new (std::nothrow) Owned{identity, names});
  {
    // The library has been set up, and is torn down after its callers, so it may be opened even during exit.
    const Searching search;
    std::optional<os::SharedLibrary> library = fresh ? os::SharedLibrary::containing(function) : std::nullopt;
    if (!library) return nullptr;
    if (origin == Origin::callers_own) {
      guard(*library);
      std::construct_at(&fresh->blas, *library, names, origin);
      fresh->blas.examine(name);
      call_regardless([&] { fresh->blas.find_thread_control(); });
    } else {
      Finder(names, origin, fresh->blas).adopt_present(*library, names);
    }
    // The handle is good for as long as the library has callers.
    if (origin == Origin::callers_own || fresh->blas.path() == nullptr) library->close();
  }
  fresh->older = newest_owned;
  do {
    if (const HostBlas* earlier = known_host(fresh->older, identity, names, origin)) return earlier;
  } while (!newest_owned.compare_exchange_weak(fresh->older, fresh.get()));
  take_on(fresh->blas);
  return &fresh.release()->blas;
}

void forget_hosts_unless(const std::function<bool(const void* library)>& is_loaded) {
  for (Owned* owned = newest_owned; owned != nullptr; owned = owned->older) {
    if (!owned->blas.is_unloaded() && !is_loaded(owned->library)) owned->blas.note_unloading();
  }
}

}  // namespace gpublas::host
