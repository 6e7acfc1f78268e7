#include "core/message.h"

#include <array>
#include <cstdarg>
#include <cstdio>

namespace gpublas {

void print_line(const char* format, ...) {
  std::array<char, 1024> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  std::fprintf(stderr, "gpublas: %s\n", text.data());
}

}  // namespace gpublas
