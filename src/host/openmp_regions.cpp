// The GOT entries of the functions that start a region are redirected. Some regions still pass unseen, as through a
// pointer from dlsym. Those matter only if they change the team's threads, so the runtime's own entries for
// pthread_create and pthread_join are redirected too.
#include "host/openmp_regions.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <list>
#include <mutex>
#include <string_view>
#include <utility>

#include "os/forwarders.h"
#include "os/imports.h"
#include "os/process.h"
#include "os/shared_library.h"

namespace gpublas::host {
namespace {

struct Clauses {
  int threads = 0;  // 0 for the default
  bool binds = false;
  bool is_size_in_doubt = false;
};

struct LastRegion {
  KnownTeam team;
  int max_threads = 0;      // the setting at that time
  int missing_threads = 0;  // that the runtime must start for it
};

constinit thread_local LastRegion last_region;
// LLVM's and Intel's runtimes are told a region's clauses by calls before it.
constinit thread_local Clauses pushed;

// The child has none of the team's threads.
[[gnu::constructor]] void forget_team_in_child() {
  os::on_fork(nullptr, nullptr, [] { last_region = {}; });
}

void note_region(const OpenMpRuntime& runtime, Clauses clauses) {
  // Regions that are nested, or have one thread, leave the team alone.
  if (clauses.threads == 1 || runtime.level() > 0) return;
  const int max_threads = runtime.max_threads();
  const int size = std::min(clauses.threads > 0 ? clauses.threads : max_threads, runtime.thread_limit());
  if ((size <= 1 && !clauses.is_size_in_doubt) || runtime.max_active_levels() == 0) return;
  const KnownTeam before = std::exchange(last_region, {}).team;
  if (clauses.is_size_in_doubt || runtime.is_dynamic() != 0 || (clauses.binds && runtime.binding() != 0)) return;
  last_region = {{&runtime, size, true}, max_threads, before.runtime == &runtime ? size - before.size : 0};
}

struct Observer : os::Forwarding {
  const OpenMpRuntime* runtime;
  const void* forwarder;
};

const OpenMpRuntime& runtime_of(const os::Forwarding& self) { return *static_cast<const Observer&>(self).runtime; }

// GCC's functions take the clause `proc_bind` in their flags, which the oldest lack.
template <std::size_t FlagsAt>
void on_gcc_region(const os::Forwarding& self, os::CallArguments arguments) noexcept {
  note_region(runtime_of(self), {arguments.integer(2), FlagsAt != 0 && arguments.integer(FlagsAt) != 0});
}
void on_llvm_region(const os::Forwarding& self, os::CallArguments /*arguments*/) noexcept {
  note_region(runtime_of(self), std::exchange(pushed, {}));
}
void on_llvm_region_if(const os::Forwarding& self, os::CallArguments arguments) noexcept {
  if (arguments.integer(3) == 0) pushed.threads = 1;
  on_llvm_region(self, arguments);
}
// Older versions of LLVM's runtime pass its number of threads on to the next region.
void on_serial_region(const os::Forwarding& /*self*/, os::CallArguments /*arguments*/) noexcept {
  pushed = {.is_size_in_doubt = pushed.threads > 0 || pushed.is_size_in_doubt};
}
void on_num_threads(const os::Forwarding& /*self*/, os::CallArguments arguments) noexcept {
  pushed.threads = arguments.integer(2);
  pushed.is_size_in_doubt = false;
}
void on_proc_bind(const os::Forwarding& /*self*/, os::CallArguments /*arguments*/) noexcept { pushed.binds = true; }
void on_thread_start(const os::Forwarding& /*self*/, os::CallArguments /*arguments*/) noexcept {
  if (--last_region.missing_threads < 0) last_region = {};
}
// As in omp_pause_resource, and at exit.
void on_thread_end(const os::Forwarding& /*self*/, os::CallArguments /*arguments*/) noexcept { last_region = {}; }

using Observe = decltype(os::Forwarding::observe);

// Null for any other function.
Observe observer_of_program(std::string_view name) {
  if (name.starts_with("GOMP_parallel")) {
    if (name.ends_with("_start")) return on_gcc_region<0>;
    if (name == "GOMP_parallel" || name == "GOMP_parallel_reductions") return on_gcc_region<3>;
    if (name == "GOMP_parallel_sections") return on_gcc_region<4>;
    if (!name.starts_with("GOMP_parallel_loop_")) return nullptr;
    return name.ends_with("_runtime") ? on_gcc_region<6> : on_gcc_region<7>;
  }
  if (name == "__kmpc_fork_call") return on_llvm_region;
  if (name == "__kmpc_fork_call_if") return on_llvm_region_if;
  if (name == "__kmpc_serialized_parallel") return on_serial_region;
  if (name == "__kmpc_push_num_threads" || name == "__kmpc_push_num_threads_strict") return on_num_threads;
  return name == "__kmpc_push_proc_bind" ? on_proc_bind : nullptr;
}

// On the CPU, libgomp runs a target region with a team of its own, which then ends unseen.
bool is_target_region(std::string_view name) { return name.starts_with("GOMP_target"); }

// Wheels add a hash to these names. A runtime that is linked into another library is called without a GOT entry.
bool is_runtime(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("libgomp") || name.starts_with("libomp") || name.starts_with("libiomp");
}

// Null if a function is missing. The library stays loaded.
const OpenMpRuntime* open_runtime(const void* address) {
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::containing(address);
  if (!library) return nullptr;
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(library->own_symbol(name));
    return function != nullptr;
  };
  OpenMpRuntime found{};
  find(found.spin_milliseconds, "kmp_get_blocktime");
  const bool is_complete =
      find(found.start_region, "GOMP_parallel_start") && find(found.end_region, "GOMP_parallel_end") &&
      find(found.level, "omp_get_level") && find(found.thread_number, "omp_get_thread_num") &&
      find(found.team_size, "omp_get_num_threads") && find(found.max_threads, "omp_get_max_threads") &&
      find(found.thread_limit, "omp_get_thread_limit") && find(found.max_active_levels, "omp_get_max_active_levels") &&
      find(found.is_dynamic, "omp_get_dynamic") && find(found.binding, "omp_get_proc_bind");
  return is_complete ? new OpenMpRuntime(found) : nullptr;
}

class Redirections {
 public:
  // False if no team may be used.
  bool cover_loaded_modules() {
    std::vector<os::Import> imports = os::other_imports_of(
        {}, [](const char* symbol) { return observer_of_program(symbol) != nullptr || is_target_region(symbol); });
    std::erase_if(imports, [](const os::Import& import) {
      return is_runtime(os::path_of_module(static_cast<const void*>(import.got_entry)));
    });
    if (std::ranges::any_of(imports, is_target_region, &os::Import::symbol)) return false;
    for (os::Import& import : imports) {
      if (const OpenMpRuntime* runtime = runtime_at(import.original))
        import.instead = forwarder(import, observer_of_program(import.symbol), runtime);
    }
    os::redirect(imports, false);
    return true;
  }

 private:
  // Null if it is none, or its threads cannot be followed.
  const OpenMpRuntime* runtime_at(const void* address) {
    if (!is_runtime(os::path_of_module(address))) return nullptr;
    const void* module = os::SharedLibrary::identity_at(address);
    const auto known = std::ranges::find(runtimes_, module, &Known::module);
    if (known != runtimes_.end()) return known->runtime;
    const OpenMpRuntime* runtime = open_runtime(address);
    const bool is_usable = runtime != nullptr && follow_threads(module);
    return runtimes_.emplace_back(Known{module, is_usable ? runtime : nullptr}).runtime;
  }

  bool follow_threads(const void* module) {
    static constexpr std::string_view kCreate = "pthread_create", kJoin = "pthread_join";
    std::vector<os::Import> imports =
        os::other_imports_of({}, [](const char* symbol) { return symbol == kCreate || symbol == kJoin; });
    std::erase_if(imports, [=](const os::Import& import) { return import.module != module; });
    for (os::Import& import : imports)
      import.instead = forwarder(import, import.symbol == kCreate ? on_thread_start : on_thread_end, nullptr);
    os::redirect(imports, false);
    return std::ranges::any_of(
        imports, [](const os::Import& each) { return each.symbol == kCreate && each.instead != nullptr; });
  }

  const void* forwarder(const os::Import& import, Observe observe, const OpenMpRuntime* runtime) {
    for (const Observer& known : observers_) {
      if (known.original == import.original) return known.forwarder;
    }
    Observer& fresh = observers_.emplace_back(Observer{{import.original, observe}, runtime, nullptr});
    return fresh.forwarder = os::new_forwarder(fresh);
  }

  struct Known {
    const void* module;
    const OpenMpRuntime* runtime;
  };

  std::vector<Known> runtimes_;
  std::list<Observer> observers_;
};

// Nobody waits for a thread that is at work here, since a forked child would wait for ever.
bool are_regions_seen() {
  static constinit std::atomic<unsigned long long> loads_covered{0};
  static constinit std::atomic<bool> is_allowed{true};
  static constinit std::mutex lock;
  static constinit Redirections* redirections = nullptr;
  if (os::Loading::was_cut_short()) return false;
  const unsigned long long loads = os::SharedLibrary::loads();
  if (loads == loads_covered || !is_allowed) return is_allowed;
  const std::unique_lock guard(lock, std::try_to_lock);
  if (!guard) return false;
  if (os::is_defined("GOMP_parallel_start", nullptr)) {
    if (redirections == nullptr) redirections = new Redirections;
    is_allowed = redirections->cover_loaded_modules();
  }
  loads_covered = loads;
  return is_allowed;
}

}  // namespace

KnownTeam team_of_this_thread() noexcept try {
  if (!are_regions_seen() || last_region.team.size == 0) return {};
  const OpenMpRuntime& runtime = *last_region.team.runtime;
  const bool has_new_limit = runtime.max_threads() < last_region.max_threads ||
                             runtime.thread_limit() < last_region.team.size || runtime.max_active_levels() == 0;
  if (runtime.level() > 0 || runtime.is_dynamic() != 0 || has_new_limit) return {};
  return {&runtime, last_region.team.size, std::exchange(last_region.team.has_run, false)};
} catch (const std::exception&) {
  return {};
}

}  // namespace gpublas::host
