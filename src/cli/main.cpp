#include <cstdio>
#include <exception>
#include <string_view>

#include "cli/commands.h"

namespace {

constexpr const char* kUsage = R"(usage: gpublas COMMAND [ARGUMENT]...

  run [OPTION]... [--] PROGRAM [ARGUMENT]...   run a program with gpublas as its BLAS
  info                                         show the GPU, CUDA, the host BLAS, the settings and the crossover sizes
  bench [OPTION]... [CASE | SUITE]...          compare gpublas with its peers on this machine
  --help, --version

Each command has a --help of its own. See also gpublas(1).
)";

constexpr int kBadUsage = 2;

}  // namespace

int main(int argc, char** argv) {
  using namespace gpublas::cli;
  const std::string_view word = argc > 1 ? argv[1] : "";
  if (word == "--version") return std::puts("gpublas " GPUBLAS_VERSION) < 0 ? 1 : 0;
  if (word == "--help" || word == "-h" || word == "help") return std::fputs(kUsage, stdout) < 0 ? 1 : 0;
  const auto command = word == "run" ? run : word == "info" ? info : word == "bench" ? benchmark : nullptr;
  if (command == nullptr) {
    if (argc > 1) std::fprintf(stderr, "gpublas: there is no command '%s'\n", argv[1]);
    std::fputs(kUsage, stderr);
    return kBadUsage;
  }
  try {
    return command(argc - 1, argv + 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpublas %s: %s (see --help)\n", argv[1], error.what());
    return kBadUsage;
  }
}
