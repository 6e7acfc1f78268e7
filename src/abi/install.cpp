// A GOT entry that leads to another library's routine gets the thunk that it would have got had we been preloaded.
#include "abi/install.h"

#include "abi/arrival.h"
#include "abi/bindings.h"
#include "abi/other_lapack.h"
#include "core/settings.h"
#include "os/shared_library.h"

namespace gpublas::abi {
namespace {

constinit std::atomic<bool> is_installed{false};
constinit std::atomic<bool> joined_late{false};

bool is_exported(const char* symbol) { return stub_called(symbol) != nullptr; }

bool can_be_given_back(const void* address) {
  const StubBinding* binding = binding_behind(address);
  return binding != nullptr && can_pass_through(*binding);
}

}  // namespace

void take_over_if_installed(os::WhichModules modules) {
  if (!is_installed) return;
  std::vector<os::Import> imports = os::other_imports_of(modules, is_exported);
  for (os::Import& import : imports)
    import.instead =
        binding_for(*stub_called(import.symbol), {.original = import.original, .is_underlinked = import.is_underlinked})
            .thunk;
  os::redirect(imports, modules.inside_loader());
}

void watch_other_lapack_if_able() {
  if (!is_passing_through() && (is_installed || os::are_symbols_global())) watch_other_lapack({});
}

const char* install() {
  if (os::Loading::was_cut_short()) return "the parent process was loading libraries as it forked";
  joined_late = !os::are_symbols_global();
  if (const char* obstacle = joined_late ? os::subscribe_to_loads(redirect_new_modules) : nullptr) return obstacle;
  set_passing_through(false);
  is_installed = true;
  take_over_if_installed({});
  if (expects_totals()) watch_other_lapack({});
  return nullptr;
}

bool has_joined_late() { return joined_late; }

void uninstall() {
  is_installed = false;
  set_passing_through(true);
  os::await_loads();
  std::vector<os::Import> imports = os::imports_holding(can_be_given_back);
  for (os::Import& import : imports) import.instead = binding_behind(import.found)->original;
  os::redirect(imports, false);
}

}  // namespace gpublas::abi
