// R's own QR routines. We do not export their names, which other libraries use for other routines: a program that is
// linked to us, or looks one up, must find what it would without us.
#pragma once

#include <cstddef>

namespace gpublas::abi {

// If R is in the process, so many of the newest modules get thunks for them. For a thread that is inside the loader.
void take_over_linpack(std::size_t newest);

}  // namespace gpublas::abi
