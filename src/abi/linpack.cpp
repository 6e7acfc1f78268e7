#include "abi/linpack.h"

#include "abi/bindings.h"
#include "os/imports.h"

namespace gpublas::abi {
namespace {

bool is_name_in_linpack(const char* symbol) {
  const std::optional<host::Counterpart> found =
      stub_called(symbol) != nullptr ? host::counterpart_of(symbol) : std::nullopt;
  return found && is_linpack(found->routine);
}

}  // namespace

// A namesake in the same process gets a thunk too, which its first call turns back to it.
void take_over_linpack(std::size_t newest) {
  if (!os::is_defined(host::kMarkOfR, nullptr, true)) return;
  std::vector<os::Import> imports = os::other_imports_of({newest}, is_name_in_linpack);
  // R's qr(), qr.coef() and so on call through a table, which R copies as it starts. The loader knows no names for its
  // entries where R's own functions are bound at link time, as on Ubuntu.
  for_each_routine([&](Routine routine, Precision precision) {
    if (!is_linpack(routine)) return;
    const char* symbol = stub_called(host::fortran_symbol(routine, precision).data())->name();
    std::ranges::copy(os::own_pointers_in_newest(newest, symbol, host::kMarkOfR), std::back_inserter(imports));
  });
  for (os::Import& import : imports) {
    import.instead =
        binding_for(*stub_called(import.symbol), {.original = import.original, .is_underlinked = import.is_underlinked})
            .thunk;
  }
  os::redirect(imports, true);
}

}  // namespace gpublas::abi
