// The commands that Windows lacks.
#include <stdexcept>

#include "cli/commands.h"

namespace gpublas::cli {

int run(int /*argc*/, char** /*argv*/) {
  throw std::runtime_error("Windows cannot preload a library; link the program to libgpublas.dll");
}

int benchmark(int /*argc*/, char** /*argv*/) { throw std::runtime_error("the benchmark needs Linux"); }

}  // namespace gpublas::cli
