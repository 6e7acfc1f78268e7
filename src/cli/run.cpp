// The command becomes the program, so its exit status, signals and terminal need no passing on. Only for a summary does
// it stay behind.
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>

#include "cli/commands.h"
#include "cli/own_library.h"
#include "cli/reporter.h"
#include "cli/text.h"
#include "core/settings.h"
#include "service/client.h"

namespace gpublas::cli {
namespace {

constexpr const char* kRunUsage =
    R"(usage: gpublas run [--log summary|calls|off] [--mode auto|cpu|gpu] [--start auto|now]
                   [--json FILE] [--reuse [auto|on|off]] [--] PROGRAM [ARGUMENT]...

Runs PROGRAM, and the programs that it starts, with libgpublas preloaded. It starts the GPU service beside it.

  --log    sets GPUBLAS_LOG: say on stderr where the BLAS calls ran, and why
  --json   sets GPUBLAS_JSON: write the summary to FILE, as JSON
  --mode   sets GPUBLAS_MODE
  --reuse  sets GPUBLAS_REUSE: whether matrices that keep coming back unchanged stay on the GPU; alone, it means on
  --start  sets GPUBLAS_START: now takes the GPU without waiting for calls to repay that
)";

bool is_among(const std::string& choices, const char* word) {
  return std::ranges::count(split(choices, '|'), lower_case(word)) > 0;
}

void set_choice(const char* variable, const std::string& option, const std::string& choices,
                const char* word = optarg) {
  if (!is_among(choices, word)) throw std::invalid_argument(option + " takes " + choices + ", not '" + word + "'");
  setenv(variable, lower_case(word).c_str(), 1);
}

// Its value is optional, so getopt leaves one that follows a space.
void set_reuse(const char* next_word) {
  constexpr const char* kChoices = "auto|on|off";
  const char* word = optarg != nullptr ? optarg : "on";
  if (optarg == nullptr && next_word != nullptr && is_among(kChoices, next_word)) {
    word = next_word;
    ++optind;
  }
  set_choice("GPUBLAS_REUSE", "--reuse", kChoices, word);
}

// The library appends, and the program may change its folder.
void set_json_file(const char* path) {
  if (!std::ofstream(path)) throw std::system_error(errno, std::generic_category(), path);
  setenv("GPUBLAS_JSON", std::filesystem::absolute(path).c_str(), 1);
}

void prepend(const char* variable, const std::string& entry) {
  const char* rest = std::getenv(variable);
  setenv(variable, (rest != nullptr && *rest != '\0' ? entry + ":" + rest : entry).c_str(), 1);
}

// glibc expands $LIB, to a folder that the dots then leave. musl does not, and passes over a library that it cannot
// find; one that it found, but could not link, would stop the program.
std::string for_glibc_alone(const std::filesystem::path& library) {
  const std::string detour = "/$LIB/../../../.." + library.string();
  return os::SharedLibrary::open_if_loaded(detour.c_str()) ? detour : library.string();
}

// LD_PRELOAD is split at spaces as well as colons, and the search path only at colons.
void preload(const std::filesystem::path& library) {
  if (library.string().find(':') != std::string::npos)
    throw std::runtime_error("the loader cannot preload a path with a colon: " + library.string());
  prepend("PYTHONPATH", library.parent_path() / "gpublas-python");
  // The library's own default says the same, but a program that has defaults of its own hides that.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  const std::filesystem::path path = for_glibc_alone(library);
  if (path.string().find(' ') == std::string::npos) return prepend("LD_PRELOAD", path);
  prepend("LD_LIBRARY_PATH", path.parent_path());
  prepend("LD_PRELOAD", path.filename());
}

// As the program will see them: the path by which it is started, and that with links followed.
std::vector<std::string> paths_of(const std::string& program) {
  const std::vector<std::string> folders = program.find('/') != std::string::npos
                                               ? std::vector<std::string>{""}
                                               : split(std::string(variable_text("PATH")), ':');
  for (const std::filesystem::path folder : folders) {
    const std::filesystem::path path = absolute(folder / program);
    if (access(path.c_str(), X_OK) == 0) return {path, canonical(path)};
  }
  return {};
}

// The library warns of bad values, and once is enough.
bool asks_for_calls() {
  const char* value = std::getenv("GPUBLAS_LOG");
  const std::string words = lower_case(value != nullptr ? value : "");
  return words.find("calls") != std::string::npos;
}

}  // namespace

int run(int argc, char** argv) {
  constexpr std::array<option, 7> kOptions{{{"log", required_argument, nullptr, 'l'},
                                            {"mode", required_argument, nullptr, 'm'},
                                            {"start", required_argument, nullptr, 's'},
                                            {"json", required_argument, nullptr, 'j'},
                                            {"reuse", optional_argument, nullptr, 'r'},
                                            {"help", no_argument, nullptr, 'h'},
                                            {}}};
  for (int letter = 0; (letter = getopt_long(argc, argv, "+h", kOptions.data(), nullptr)) != -1;) {
    switch (letter) {
      case 'l': set_choice("GPUBLAS_LOG", "--log", "summary|calls|off"); break;
      case 'm': set_choice("GPUBLAS_MODE", "--mode", "auto|cpu|gpu"); break;
      case 'j': set_json_file(optarg); break;
      case 'r': set_reuse(argv[optind]); break;
      case 's': set_choice("GPUBLAS_START", "--start", "auto|now"); break;
      default: std::fputs(kRunUsage, letter == 'h' ? stdout : stderr); return letter == 'h' ? 0 : 2;
    }
  }
  if (optind == argc) throw std::invalid_argument("name a program to run");
  const std::filesystem::path library = std::filesystem::canonical(own_library().path());
  if (asks_for_summary()) fork_and_report();
  if (const std::vector<std::string> paths = paths_of(argv[optind]); !paths.empty()) service::launch_ahead(paths);
  setenv(service::kUnderRunVariable, "on", 1);
  preload(library);
  if (asks_for_calls() && !asks_for_summary()) setenv("GPUBLAS_WATCHED_PROCESS", std::to_string(getpid()).c_str(), 1);
  execvp(argv[optind], argv + optind);
  const int status = errno == ENOENT ? kNotFound : kNotExecutable;
  std::fprintf(stderr, "gpublas run: %s: %s\n", argv[optind], std::strerror(errno));
  return status;
}

}  // namespace gpublas::cli
