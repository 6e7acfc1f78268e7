#include "route/shortcut.h"

#include <algorithm>
#include <limits>

#include "core/settings.h"

namespace gpublas::route {

void update_shortcuts() {
  for (;;) {
    const Mode mode = current_mode();
    const bool is_watching = watches_calls();
    const bool closed = mode == Mode::gpu || is_watching;
    const double limit = closed ? 0 : mode == Mode::cpu ? std::numeric_limits<double>::max() : kSmallCall;
    // A host's CBLAS may round otherwise than its Fortran routine, which has served the first call.
    const double forwarded = settings().reproducible ? 0 : std::min(limit, kQueuesInHost);
    if (unrouted_below != limit) unrouted_below = limit;
    if (forwarded_below != forwarded) forwarded_below = forwarded;
    const double sampled =
        is_watching && settings().log != LogLevel::calls && mode != Mode::gpu && !settings().reproducible ? kSmallCall
                                                                                                          : 0;
    if (sampled_below != sampled) sampled_below = sampled;
    // Another thread may have changed these and been overwritten.
    if (mode == current_mode() && is_watching == watches_calls()) return;
  }
}

}  // namespace gpublas::route
