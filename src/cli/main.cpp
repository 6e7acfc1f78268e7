#include <cstdio>
#include <exception>
#include <map>
#include <string_view>

#include "cli/commands.h"

namespace {

constexpr const char* kUsage = R"(usage: gpublas COMMAND [ARGUMENT]...

  run [OPTION]... [--] PROGRAM [ARGUMENT]...   run a program with gpublas as its BLAS
  info                                         show the GPU, the service, the host BLAS, the settings and the crossover sizes
  bench [OPTION]... [CASE | SUITE]...          compare gpublas with its peers on this machine
  serve                                        run the GPU service in the foreground
  stop                                         end the GPU service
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
  const std::map<std::string_view, int (*)(int, char**)> commands{
      {"run", run}, {"info", info}, {"bench", benchmark}, {"serve", serve}, {"stop", stop}};
  if (!commands.contains(word)) {
    if (argc > 1) std::fprintf(stderr, "gpublas: there is no command '%s'\n", argv[1]);
    std::fputs(kUsage, stderr);
    return kBadUsage;
  }
  try {
    return commands.at(word)(argc - 1, argv + 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpublas %s: %s (see --help)\n", argv[1], error.what());
    return kBadUsage;
  }
}
