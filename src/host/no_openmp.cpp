// Where GOT entries cannot be redirected, no thread is known to have a team.
#include "host/openmp_regions.h"

namespace gpublas::host {

KnownTeam team_of_this_thread() noexcept { return {}; }

}  // namespace gpublas::host
