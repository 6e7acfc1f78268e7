// Joining a process that is already running, and leaving it. The build links one definition of these.
#pragma once

#include "os/imports.h"

namespace gpublas::abi {

// Null, or why it cannot be done.
const char* install();
void uninstall();
// Whether gpublas was opened privately and then installed. Its symbols then hide no other library's.
bool has_joined_late();
// For when the totals of calls have been asked for.
void watch_other_lapack_if_able();

// Only where there are stubs.
void take_over_if_installed(os::WhichModules modules);

}  // namespace gpublas::abi
