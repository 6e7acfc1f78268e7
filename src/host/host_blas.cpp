#include "host/host_blas.h"

namespace gpublas::host {
namespace {

// Null also where the name leads to a copy of gpublas, as it does in a library that is linked to us.
void* foreign_symbol(const SharedLibrary& library, const char* name) {
  void* address = library.symbol(name);
  std::optional<SharedLibrary> owner = address != nullptr ? SharedLibrary::containing(address) : std::nullopt;
  if (!owner) return nullptr;
  const bool ours = owner->is_gpublas();
  owner->close();
  return ours ? nullptr : address;
}

}  // namespace

HostBlas::HostBlas(const SharedLibrary& library)
    : conjugates_(library.symbol("openblas_get_config") != nullptr), path_(library.path()) {
  for (std::size_t routine = 0; routine < kRoutines; ++routine) {
    const std::size_t precisions = static_cast<Routine>(routine) == Routine::gemm ? kPrecisions : 1;
    for (std::size_t precision = 0; precision < precisions; ++precision) {
      const auto name = fortran_symbol(static_cast<Routine>(routine), static_cast<Precision>(precision));
      functions_[routine][precision] = foreign_symbol(library, name.data());
    }
  }
}

}  // namespace gpublas::host
