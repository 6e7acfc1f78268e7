#include "host/host_blas.h"

namespace gpublas::host {
namespace {

// As it may in a library that is linked to us.
bool leads_to_gpublas(const void* address) {
  std::optional<SharedLibrary> owner = SharedLibrary::containing(address);
  if (!owner) return true;
  const bool ours = owner->is_gpublas();
  owner->close();
  return ours;
}

}  // namespace

HostBlas::HostBlas(const SharedLibrary& library)
    : set_openblas_threads_(reinterpret_cast<void (*)(int)>(library.symbol("openblas_set_num_threads"))),
      path_(library.path()) {
  // Asking the loader who owns an address takes long, so that is done only where there is a doubt.
  const bool depends_on_us = library.symbol("gpublas_version") != nullptr;
  for_each_routine([&](Routine routine, Precision precision) {
    // OpenBLAS's gemmtr is a loop over gemv.
    if (!has_fortran_call(routine, precision) || routine == Routine::gemmtr) return;
    void* address = library.symbol(fortran_symbol(routine, precision).data());
    if (address == nullptr || (depends_on_us && leads_to_gpublas(address))) return;
    functions_[ordinal(routine)][ordinal(precision)] = address;
  });
}

}  // namespace gpublas::host
