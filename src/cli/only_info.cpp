// The commands that Windows lacks.
#include <stdexcept>

#include "cli/commands.h"

namespace gpublas::cli {

int run(int /*argc*/, char** /*argv*/) {
  throw std::runtime_error("Windows cannot preload a library; link the program to libgpublas.dll");
}

int benchmark(int /*argc*/, char** /*argv*/) { throw std::runtime_error("the benchmark needs Linux"); }

int serve(int /*argc*/, char** /*argv*/) { throw std::runtime_error("Windows has no service"); }
int stop(int argc, char** argv) { return serve(argc, argv); }
std::vector<service::Description> describe_services() { return {}; }

}  // namespace gpublas::cli
