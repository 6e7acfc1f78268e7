#include "abi/other_lapack.h"

#include <utility>

#include "abi/bindings.h"
#include "os/imports.h"
#include "route/log/call_log.h"
#include "route/log/other_lapack.h"
#include "route/log/sampling.h"

namespace gpublas::abi {
namespace {

struct Watcher : StubBinding {
  std::size_t routine = 0;
};

constinit std::array<std::atomic<StubBinding*>, route::kOtherRoutines> newest_watchers{};

template <std::size_t>
using Word = std::uintptr_t;

// It passes on more words than any of the routines takes. Those beyond the caller's are read from its frame, and are
// never used.
template <std::size_t... Position>
void time_call(Word<Position>... words) {
  const auto& watcher = *static_cast<Watcher*>(static_cast<host::Binding*>(os::entered_with()));
  const auto original = reinterpret_cast<void (*)(Word<Position>...)>(watcher.original);
  if (route::InsideCall::is_under_way()) return original(words...);
  const route::InsideCall inside;
  const Stopwatch watch;
  route::is_in_other_routine = true;
  original(words...);
  route::is_in_other_routine = false;
  route::log_other_routine(watcher.routine, watch.seconds());
}

template <std::size_t... Position>
const void* timer_of(std::index_sequence<Position...> /*positions*/) {
  return reinterpret_cast<const void*>(time_call<Position...>);
}

// Null if there are too many.
const void* thunk_for(std::size_t routine, void* original) {
  constexpr std::size_t kMostWords = 36;
  std::atomic<StubBinding*>& newest = newest_watchers.at(routine);
  for (const StubBinding* known = newest; known != nullptr; known = known->older) {
    if (known->original == original) return known->thunk;
  }
  if (!has_thunks_to_spare()) return nullptr;
  auto* watcher = new Watcher;
  watcher->body = timer_of(std::make_index_sequence<kMostWords>());
  watcher->original = original;
  watcher->routine = routine;
  add_to_list(*watcher, newest);
  return watcher->thunk;
}

}  // namespace

bool watch_other_lapack(os::WhichModules modules) {
  std::vector<os::Import> imports =
      os::other_imports_of(modules, [](const char* symbol) { return route::other_routine(symbol).has_value(); });
  for (os::Import& import : imports) {
    const std::optional<std::size_t> routine = route::other_routine(import.symbol);
    const auto defines = [&](const char* symbol) {
      return os::is_defined(symbol, import.original, modules.inside_loader());
    };
    if (routine && host::is_meant_as_standard(defines, naming_of(import.symbol)))
      import.instead = thunk_for(*routine, import.original);
  }
  os::redirect(imports, modules.inside_loader());
  return !imports.empty();
}

}  // namespace gpublas::abi
