#include "host/host_blas.h"

namespace gpublas::host {
namespace {

// As it may in a library that is linked to us.
bool leads_to_gpublas(const void* address) {
  std::optional<os::SharedLibrary> owner = os::SharedLibrary::containing(address);
  if (!owner) return true;
  const bool ours = owner->is_gpublas();
  owner->close();
  return ours;
}

}  // namespace

HostBlas::HostBlas(const os::SharedLibrary& library, Family names) : path_(library.path()), names_(names) {
  const auto extra = [&](const char* name) { return library.symbol(symbol_in(names, name).data()); };
  set_openblas_threads_ = reinterpret_cast<void (*)(int)>(extra("openblas_set_num_threads"));
  get_openblas_threads_ = reinterpret_cast<int (*)()>(extra("openblas_get_num_threads"));
  // Asking the loader who owns an address takes long, so that is done only where there is a doubt.
  const bool depends_on_us = library.symbol("gpublas_version") != nullptr;
  const auto find = [&](const char* name) {
    void* address = library.symbol(name);
    return address == nullptr || (depends_on_us && leads_to_gpublas(address)) ? nullptr : address;
  };
  for_each_routine([&](Routine routine, Precision precision) {
    if (is_lapack(routine)) return;
    // OpenBLAS's gemmtr is a loop over gemv, and its dsdot rounds the products to single precision.
    if (routine == Routine::gemmtr || routine == Routine::dsdot) return;
    const bool complex_dot = is_complex_dot(routine, precision);
    std::array<char, 32> name{};
    std::snprintf(name.data(), name.size(), "cblas_%s%s", routine_name(routine, precision).data(),
                  complex_dot ? "_sub" : "");
    void* cblas = is_openblas() ? find(symbol_in(names, name.data()).data()) : nullptr;
    void* fortran = complex_dot ? cblas : find(fortran_symbol(routine, precision, names).data());
    functions_[ordinal(routine)][ordinal(precision)] = fortran;
    if (fortran == nullptr || !is_openblas()) return;
    twins_[ordinal(Form::fortran)][ordinal(routine)][ordinal(precision)] = fortran;
    twins_[ordinal(Form::cblas)][ordinal(routine)][ordinal(precision)] = cblas;
  });
}

}  // namespace gpublas::host
