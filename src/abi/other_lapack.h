// For the summary: timing the heavy routines of LAPACK that gpublas lacks.
#pragma once

#include <cstddef>

namespace gpublas::abi {

// In so many of the newest modules, from inside the loader. It says whether they call any.
bool watch_other_lapack(std::size_t modules);

}  // namespace gpublas::abi
