#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "process/scenes/scene.h"

namespace scenes {

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  _exit(1);
}

pid_t start_child(const std::function<void()>& body) {
  const pid_t child = fork();
  require(child != -1, "fork");
  if (child != 0) return child;
  alarm(60);
  body();
  std::exit(0);
}

void await_child(pid_t child) {
  int status = 1;
  require(waitpid(child, &status, 0) == child && status == 0, "a child crashed, hung or was wrong");
}

long process_status(const char* field) {
  std::ifstream file("/proc/self/status");
  long value = -1;
  for (std::string word; file >> word;) {
    if (word == field + std::string(":")) file >> value;
  }
  return value;
}

void await(const std::function<bool()>& condition, const char* what) {
  for (int poll = 0; !condition(); ++poll) require(usleep(200) == 0 && poll < 200'000, what);
}

bool has_service() {
  const char* setting = std::getenv("GPUBLAS_SERVICE");
  return setting == nullptr || std::string(setting) != "off";
}

bool uses_gpu(const std::function<void()>& body) {
  const std::uint64_t before = gpublas_counter(GPUBLAS_GPU_CALLS);
  body();
  return gpublas_counter(GPUBLAS_GPU_CALLS) > before;
}

}  // namespace scenes

int main(int argc, char** argv) {
  using namespace scenes;
  for (const char* word : std::span(argv + 1, argc - 1)) {
    bool known = false;
    for (const std::span<const Scene> group :
         {lifetime(), threads(), beside_cuda(), environment(), operands(), soak(), starting()}) {
      for (const auto& [name, play] : group) {
        if (name != word) continue;
        known = true;
        play();
      }
    }
    require(known, word);
  }
}
