// How the GPU is started in automatic mode. The driver must take a good while to start.
#include <dlfcn.h>
#include <f77lapack.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"

namespace scenes {
namespace {

constexpr int kWorthwhile = 800;

void the_first_call_does_not_wait() {
  require(!uses_gpu([] { product(kWorthwhile); }) && gpublas_counter(GPUBLAS_PINNED_BYTES) == 0,
          "a call waited for the start");
}

void calls_move_to_the_gpu() {
  await([] { return uses_gpu([] { product(kWorthwhile); }); }, "no call came to the GPU");
}

void solvers_move_to_the_gpu() {
  await([] { return uses_gpu([] { solve(kWorthwhile); }); }, "no call came to the GPU");
}

// By the model this call saves some 0.05 s, whatever the link's speed: too little to load all its kernels for.
void a_warm_up_readies_the_solvers() {
  require(gpublas_warm_up() == 1, "no GPU");
  std::array<char, 4096> summary{};
  gpublas_summary(summary.data(), summary.size());
  const int order = 500, length = 3 * order * order;
  std::vector<double> a(std::size_t{order} * order, 1), values(order), work(length);
  std::vector<int> integers(length);
  int info = 1;
  dsyevd_("N", "L", &order, a.data(), &order, values.data(), work.data(), &length, integers.data(), &length, &info);
  require(info == 0 && std::abs(values.back() - order) < 1e-9, "syevd");
  gpublas_summary(summary.data(), summary.size());
  const std::string_view text = summary.data();
  require(text.find("dsyevd") != std::string_view::npos, "the summary lacks the call");
  require(text.find("first_use_unpaid") == std::string_view::npos, "its kernels were not loaded");
}

void small_calls_stay() {
  for (int i = 0; i < 100; ++i) require(!uses_gpu([] { product(40); }), "a small call went to the GPU");
}

// Its first call to LAPACK has yet to be bound.
void a_child_solves_during_the_start() {
  await_child(start_child([] {
    solve(300);
    calls_move_to_the_gpu();
  }));
}

// New names make the C library move the environment.
void the_environment_changes_during_the_start() {
  int count = 0;
  const auto change_and_call = [&] {
    for (int i = 0; i < 300; ++i) setenv(("A" + std::to_string(count++ % 3000)).c_str(), "1", 1);
    return uses_gpu([] { product(kWorthwhile); });
  };
  await(change_and_call, "no call came to the GPU");
}

void cuda_is_not_in_the_process() {
  require(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) == nullptr, "CUDA was loaded");
}

}  // namespace

std::span<const Scene> starting() {
  static constexpr std::array kScenes{SCENE(the_first_call_does_not_wait),
                                      SCENE(calls_move_to_the_gpu),
                                      SCENE(solvers_move_to_the_gpu),
                                      SCENE(small_calls_stay),
                                      SCENE(a_warm_up_readies_the_solvers),
                                      SCENE(a_child_solves_during_the_start),
                                      SCENE(the_environment_changes_during_the_start),
                                      SCENE(cuda_is_not_in_the_process)};
  return kScenes;
}

}  // namespace scenes
