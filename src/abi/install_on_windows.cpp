// Callers cannot be told apart here. So only the wheels' names are taken, since each of those has one convention.
#include "abi/install.h"
#include "os/import_tables.h"
#include "os/shared_library.h"

namespace gpublas::abi {
namespace {

void point_wheels_at_us(bool at_us) {
  const std::optional<os::SharedLibrary> own = os::SharedLibrary::containing(reinterpret_cast<const void*>(install));
  os::rewrite_import_tables("scipy_", [&](const os::TableEntry& entry) {
    const void* ours = own ? own->own_symbol(entry.symbol) : nullptr;
    const void* from = at_us ? entry.original : ours;
    if (ours == nullptr || entry.found != from) return entry.found;
    return at_us ? ours : entry.original;
  });
}

}  // namespace

const char* install() {
  point_wheels_at_us(true);
  return nullptr;
}

void uninstall() { point_wheels_at_us(false); }
bool has_joined_late() { return false; }
void watch_other_lapack_if_able() {}

}  // namespace gpublas::abi
