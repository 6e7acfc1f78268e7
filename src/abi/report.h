// Telling the program of a bad argument.
#pragma once

#include <cstddef>

#include "core/naming.h"
#include "core/precision.h"

namespace gpublas::abi {

// `routine` is a name such as "dgemm". The report goes to the naming's xerbla or cblas_xerbla.
[[gnu::cold]] void report_bad_argument(Naming naming, const char* routine, bool is_cblas, int position);

// The handler that one of ours hides in the program's shared libraries, or null.
void* hidden_handler(Naming naming, const char* name);
// What our xerbla does.
void pass_on_or_print(Naming naming, const char* routine, Index position, std::size_t routine_length);

}  // namespace gpublas::abi
