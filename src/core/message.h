// The library's only output.
#pragma once

namespace gpublas {

// Writes "gpublas: ...\n" to stderr in one piece, so that lines from several threads do not mix.
[[gnu::format(printf, 1, 2)]] void print_line(const char* format, ...);

}  // namespace gpublas
