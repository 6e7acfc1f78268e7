// Tiny harmless calls that show whether a library is safe to use as the host BLAS.
#pragma once

#include "host/host_blas.h"

namespace gpublas::host {

// Why `blas` cannot serve, or null if it can. Drops single routines that return their value another way.
// `called_back` is this thread's flag for BLAS calls that reach gpublas in the meantime.
const char* find_defect(HostBlas& blas, bool& called_back);

// Whether it is OpenBLAS, or its dgemm is at least twice as fast as three plain loops. Netlib's reference code is not.
bool is_optimised(const HostBlas& blas);

}  // namespace gpublas::host
