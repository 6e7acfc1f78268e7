#include "host/host_blas.h"

#include <string_view>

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

bool is_dispatcher(const os::SharedLibrary& library) {
  return std::ranges::any_of(kDispatcherMarks, [&](const char* mark) { return library.symbol(mark) != nullptr; });
}

HostBlas::HostBlas(const os::SharedLibrary& library, Naming names, Origin origin)
    : path_(library.path()),
      origin_(origin),
      names_(names),
      depends_on_us_(library.symbol("gpublas_version") != nullptr),
      library_(library) {
  // FlexiBLAS answers to some of OpenBLAS's own names.
  is_openblas_ = function("openblas_get_config") != nullptr && !is_dispatcher(library);
  for_each_routine([&](Routine routine, Precision precision) {
    if (is_lapack(routine) && !is_callers_own()) return;
    // OpenBLAS's gemmtr is a loop over gemv, and its dsdot rounds the products to single precision.
    if (routine == Routine::gemmtr || routine == Routine::dsdot) {
      if (!is_callers_own()) drop(routine, precision);
      return;
    }
    facts_[ordinal(routine)][ordinal(precision)].function = function(fortran_symbol(routine, precision).data());
  });
}

void* HostBlas::function(const char* plain_name) const {
  if (!library_) return nullptr;
  void* address = library_->symbol(symbol_in(names_, plain_name).data());
  if (address == nullptr && names_ == Naming::wide && std::string_view(plain_name).starts_with("cblas_"))
    address = library_->symbol(symbol_in(Naming::plain, plain_name, "_64").data());
  // Asking the loader who owns an address takes long, so that is done only where there is a doubt.
  return address == nullptr || (depends_on_us_ && leads_to_gpublas(address)) ? nullptr : address;
}

void HostBlas::set_returns(Routine routine, Precision precision, Returns returns) {
  Facts& facts = facts_[ordinal(routine)][ordinal(precision)];
  facts.returns = returns;
  if (returns == Returns::unknown) facts.function = nullptr;
}

}  // namespace gpublas::host
