#include "core/message.h"

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>

#include "core/ranks.h"
#include "os/threads.h"

namespace gpublas {
namespace {

[[GPUBLAS_PRINTF(1, 0)]] void print_list(const char* format, va_list arguments) {
  const os::WritesShielded shielded;
  std::array<char, 1024> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  // The lines of a launcher's processes arrive mixed.
  const Ranks ranks = read_ranks();
  if (ranks.count > 1) {
    std::fprintf(stderr, "gpublas[%d]: %s\n", ranks.own, text.data());
  } else {
    std::fprintf(stderr, "gpublas: %s\n", text.data());
  }
}

}  // namespace

void print_line(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(format, arguments);
  va_end(arguments);
}

void warn_about_gpu(const char* format, ...) {
  static constinit std::atomic_flag warned;
  if (warned.test_and_set()) return;
  va_list arguments;
  va_start(arguments, format);
  print_list(format, arguments);
  va_end(arguments);
}

}  // namespace gpublas
