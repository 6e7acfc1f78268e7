// What an exported routine is. Where one process can hold callers of different libraries, it is a stub that finds out
// who is calling, and enters the routine's body with a pointer that `entered_with()` gives. Elsewhere it is the body.
#pragma once

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#define GPUBLAS_HAS_STUBS 1
#include "os/linux/stubs.h"
#else
#define GPUBLAS_HAS_STUBS 0
#endif
