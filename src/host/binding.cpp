#include "host/binding.h"

#include "core/settings.h"
#include "host/lapack.h"

namespace gpublas::host {
namespace {

// GPUBLAS_CPU_BLAS comes before the caller's own library, unless it is unsuitable or lacks a LAPACK routine.
bool is_overridden(const CallHead& call) {
  if (is_lapack(call.routine)) return named_library_has(call);
  if (settings().builtin_only) return true;
  const HostBlas* named = settings().cpu_blas.front() != '\0' ? found_host(call.naming) : &no_host();
  return named == nullptr || named->origin() == Origin::named;
}

}  // namespace

const HostBlas& Binding::choose_host(const CallHead& call) {
  // A caller that is linked to us was written for our results, unless its integers show otherwise.
  const bool expects_ours = is_relinked && !is_lapack(call.routine) && call.naming == naming_of(name);
  const HostBlas* chosen = nullptr;
  if (original != nullptr && !is_overridden(call))
    chosen = host_holding(original, name, expects_ours ? Origin::found : Origin::callers_own);
  if (chosen == nullptr || chosen->path() == nullptr) chosen = found_host(call.naming, is_below_dispatcher);
  if (chosen == nullptr) return no_host();
  // A LAPACK that is not the caller's own is found for each routine, and may be another library.
  const bool is_in_host = chosen->is_callers_own() || !is_lapack(call.routine);
  const Returns convention = is_in_host ? chosen->examine(name) : Returns::plainly;
  void* function = original;
  if (!chosen->is_callers_own()) {
    const bool suits = chosen->is_ilp64() == is_ilp64(call.naming) && convention != Returns::unknown;
    CallHead hosted = call;
    hosted.host = chosen;
    function = is_lapack(call.routine) ? lapack_function(hosted)
               : suits                 ? chosen->function(plain_name(name).data())
                                       : nullptr;
  }
  // Threads that race here may differ, if one could not examine the caller's library.
  if (const HostBlas* earlier = nullptr; !host.compare_exchange_strong(earlier, chosen)) return *earlier;
  returns = convention;
  host_function = chosen->is_dropped(call.routine, call.precision) ? nullptr : function;
  return *chosen;
}

}  // namespace gpublas::host
