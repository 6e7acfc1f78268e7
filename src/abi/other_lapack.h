// For the summary: timing the heavy routines of LAPACK that gpublas lacks.
#pragma once

#include "os/imports.h"

namespace gpublas::abi {

// It says whether those modules call any.
bool watch_other_lapack(os::WhichModules modules);

}  // namespace gpublas::abi
