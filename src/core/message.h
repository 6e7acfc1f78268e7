// The library's only output.
#pragma once

#include "os/native.h"

namespace gpublas {

// Writes "gpublas: ...\n" to stderr in one piece, so that lines from several threads do not mix.
[[GPUBLAS_PRINTF(1, 2)]] void print_line(const char* format, ...);

// The same for trouble that costs only time. A process reports the first such, and no more.
[[GPUBLAS_PRINTF(1, 2)]] void warn_about_gpu(const char* format, ...);

}  // namespace gpublas
