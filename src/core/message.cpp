#include "core/message.h"

#include <array>
#include <cstdarg>
#include <cstdio>

#include "core/ranks.h"

namespace gpublas {

void print_line(const char* format, ...) {
  std::array<char, 1024> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  // The lines of a launcher's processes arrive mixed.
  const Ranks ranks = read_ranks();
  if (ranks.count > 1) {
    std::fprintf(stderr, "gpublas[%d]: %s\n", ranks.own, text.data());
  } else {
    std::fprintf(stderr, "gpublas: %s\n", text.data());
  }
}

}  // namespace gpublas
