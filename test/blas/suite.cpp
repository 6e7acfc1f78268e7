#include "blas/suite.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "support/real_gpu.h"

#include "support/cmocka.h"

namespace suite {
namespace {

std::string_view executor;
bool in_any_memory = false;

bool child_finds_gpu() {
  const pid_t child = fork();
  if (child == 0) _exit(support::has_real_gpu() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

bool begin(int argc, char** argv, bool may_start_cuda) {
  in_any_memory = argc == 3 && std::string_view(argv[2]) == "anywhere";
  executor = argc == 2 || in_any_memory ? argv[1] : "";
  if (executor != "builtin" && executor != "host" && executor != "simulated" && executor != "gpu") {
    std::fprintf(stderr, "usage: %s builtin|host|simulated|gpu [anywhere]\n", argv[0]);
    std::exit(2);
  }
  if (executor != "gpu" || (may_start_cuda ? support::has_real_gpu() : child_finds_gpu())) return true;
  std::puts("skipped: no GPU");
  return false;
}

bool is_set(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0;
}

bool on_gpu() { return executor == "gpu" || executor == "simulated"; }
bool on_builtin() { return executor == "builtin"; }
bool anywhere() { return in_any_memory; }
bool walks_billions() { return executor == "host" || (executor == "gpu" && gpublas_get_num_threads() > 3); }
int many_tiles() { return executor == "gpu" ? 1100 : 150; }
int many_segments() { return executor == "gpu" ? 5'000'000 : 20'000; }

void the_executor_ran() {
  assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS) > 0, on_gpu());
  if (!on_gpu()) assert_int_equal(gpublas_counter(GPUBLAS_HOST_CALLS) > 0, !on_builtin());
  assert_int_equal(gpublas_counter(GPUBLAS_GPU_FAILURES), 0);
}

OneCall::OneCall() {
  for (std::size_t id = 0; id < before_.size(); ++id)
    before_[id] = gpublas_counter(static_cast<gpublas_counter_id>(id));
}

void OneCall::verify(bool gpu_can, bool host_can) const {
  const gpublas_counter_id cpu = host_can && !on_builtin() ? GPUBLAS_HOST_CALLS : GPUBLAS_BUILTIN_CALLS;
  expect(on_gpu() && gpu_can ? GPUBLAS_GPU_CALLS : cpu, 1);
}

void OneCall::verify_none() const { expect(GPUBLAS_GPU_CALLS, 0); }

void OneCall::expect(gpublas_counter_id place, std::uint64_t calls) const {
  const OneCall now;
  for (std::size_t id = 0; id < before_.size(); ++id) {
    assert_int_equal(now.before_[id] - before_[id], id == place ? calls : 0);
  }
}

}  // namespace suite
