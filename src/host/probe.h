// Tiny harmless calls that show whether a library is safe to use as the host BLAS.
#pragma once

#include "host/host_blas.h"

namespace gpublas::host {

// Why `blas` cannot serve, or null if it can. Drops single routines that return their value another way.
// `called_back` is this thread's flag for BLAS calls that reach gpublas in the meantime.
const char* find_defect(HostBlas& blas, bool& called_back);

}  // namespace gpublas::host
