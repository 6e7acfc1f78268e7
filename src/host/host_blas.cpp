#include "host/host_blas.h"

#include <string_view>

#include "host/discovery.h"
#include "host/gate.h"
#include "host/probe.h"

namespace gpublas::host {
namespace {

// A look-up in a library that is linked to gpublas may find our own function.
bool leads_to_gpublas(const void* address) {
  std::optional<os::SharedLibrary> owner = os::SharedLibrary::containing(address);
  if (!owner) return true;
  const bool ours = owner->is_gpublas();
  owner->close();
  return ours;
}

}  // namespace

HostBlas::HostBlas(const os::SharedLibrary& library, Naming names, Origin origin)
    : path_(library.path()),
      origin_(origin),
      names_(names),
      depends_on_us_(library.symbol("gpublas_version") != nullptr),
      library_(library) {
  // FlexiBLAS answers to some of OpenBLAS's own names.
  is_openblas_ = function("openblas_get_config") != nullptr && !is_dispatcher(library);
  is_vendors_ = names != Naming::plain || is_vendors_own(defined_by(library));
  if (!is_vendors_) lamch_ = {library.own_symbol("slamch_"), library.own_symbol("dlamch_")};
  if (names != Naming::plain) learn_width(gpublas::is_ilp64(names));
  for_each_routine([&](Routine routine, Precision precision) {
    if (is_lapack(routine) && !is_callers_own()) return;
    // OpenBLAS's gemmtr is a loop over gemv, and its dsdot rounds the products to single precision.
    if (routine == Routine::gemmtr || routine == Routine::dsdot) {
      facts_of(routine, precision).is_dropped = !is_callers_own();
      return;
    }
    facts_[ordinal(routine)][ordinal(precision)].function = function(fortran_symbol(routine, precision).data());
  });
}

void* HostBlas::function(const char* plain_name) const {
  if (!library_) return nullptr;
  void* address = library_->symbol(symbol_in(names_, plain_name).data());
  if (address == nullptr && names_ == Naming::ilp64 && std::string_view(plain_name).starts_with("cblas_"))
    address = library_->symbol(symbol_in(Naming::plain, plain_name, "_64").data());
  // Asking the loader who owns an address takes long, so that is done only where there is a doubt.
  return address == nullptr || (depends_on_us_ && leads_to_gpublas(address)) ? nullptr : address;
}

// Threads that race here find the same.
Returns HostBlas::examine_now(Routine routine, Precision precision, void* function) const {
  const Facts& facts = facts_of(routine, precision);
  const auto run = [&] {
    const Probing probing;
    const Findings found = probe(*this, function, routine, precision);
    learn_width(found.has_ilp64_integers);
    if (found.is_faulty || (found.returns == Returns::unknown && !is_lapack(routine))) facts.is_dropped = true;
    facts.returns = found.returns;
    facts.is_examined = true;
  };
  // For the others, the built-in kernels can stand in during a fork or exit.
  if (is_callers_own() || is_lapack(routine)) {
    call_regardless(run);
  } else if (!call_when_open(run, 0)) {
    return Returns::unknown;
  }
  return facts.returns;
}

Returns HostBlas::examine(const char* exported) const {
  const std::optional<Counterpart> fortran = counterpart_of(exported);
  if (!fortran) return Returns::unknown;
  const Symbol name = plain_name(exported);
  const bool is_cblas = std::string_view(name.data()).starts_with("cblas_");
  // The loader is asked only for other names, since that may wait for another thread's constructors.
  const bool is_usual = fortran->name == fortran_symbol(fortran->routine, fortran->precision);
  void* address = is_usual ? function(fortran->routine, fortran->precision) : nullptr;
  if (address == nullptr) address = function(fortran->name.data());
  if (address == nullptr) {
    if (is_cblas && !has_ilp64_integers()) {
      const Probing probing;
      call_regardless([&] { learn_width(has_ilp64_cblas(*this)); });
    }
    return is_cblas ? Returns::plainly : Returns::unknown;
  }
  const Returns returns = examine(fortran->routine, fortran->precision, address);
  // Such as cblas_sdot and cdotcsub_ have their own ways.
  return name == fortran->name || returns == Returns::unknown ? returns : Returns::plainly;
}

void HostBlas::find_thread_control() {
  const void* mark = library_ ? vendor_behind(*library_, names_) : nullptr;
  if (const auto vendor = mark != nullptr ? os::SharedLibrary::containing(mark) : std::nullopt) {
    threads_ = ThreadControl(*vendor, names_);
    pool_ = enrol_pool(*vendor, threads_);
  }
}

}  // namespace gpublas::host
