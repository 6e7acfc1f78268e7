// Reports of bad arguments, to the program's handler if it has one.
#pragma once

#include "core/call.h"

namespace gpublas::abi {

// `position` counts from 1 in the caller's own argument list.
[[gnu::cold]] void report_to_fortran(Routine routine, Precision precision, int position);
[[gnu::cold]] void report_to_cblas(Routine routine, Precision precision, int position);

}  // namespace gpublas::abi
