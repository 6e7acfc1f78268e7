// The start in the background, in automatic mode. The driver must take a good while to start.
#include <dlfcn.h>
#include <f77lapack.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"

namespace scenes {
namespace {

constexpr int kWorthwhile = 800;

bool has_started() { return gpublas_counter(GPUBLAS_PINNED_BYTES) > 0; }
bool is_loaded(const char* library) { return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

void call_until_the_start_begins() {
  product(kWorthwhile);
  // A younger process is not worth it.
  sleep(2);
  await([] { return product(kWorthwhile), is_loaded("libcuda.so.1"); }, "the start did not begin");
  require(!has_started(), "a call waited for the start");
}

void one_small_call_begins_the_start() {
  product(8);
  await([] { return is_loaded("libcuda.so.1"); }, "the start did not begin");
  require(!has_started(), "a call waited for the start");
}

void the_start_ends_by_itself() { await(has_started, "the start did not end"); }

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
  dsyevd_("V", "L", &order, a.data(), &order, values.data(), work.data(), &length, integers.data(), &length, &info);
  require(info == 0 && std::abs(values.back() - order) < 1e-9, "syevd");
  gpublas_summary(summary.data(), summary.size());
  const std::string_view text = summary.data();
  require(text.find("dsyevd") != std::string_view::npos, "the summary lacks the call");
  require(text.find("first_use_unpaid") == std::string_view::npos, "its kernels were not loaded");
}

void small_calls_stay() {
  for (int i = 0; i < 100; ++i) require(!uses_gpu([] { product(40); }), "a small call went to the GPU");
}

void a_fork_breaks_the_start_off() {
  await_child(start_child([] { require(!uses_gpu([] { product(kWorthwhile); }), "a child used its parent's GPU"); }));
  require(!has_started(), "the fork waited for the whole start");
}

// Exit handlers run after the library has stopped its work.
void the_exit_breaks_the_start_off() {
  std::atexit([] {
    require(!has_started(), "the exit waited for the whole start");
    product(200);
  });
}

}  // namespace

std::span<const Scene> starting() {
  static constexpr std::array kScenes{SCENE(call_until_the_start_begins),   SCENE(one_small_call_begins_the_start),
                                      SCENE(the_start_ends_by_itself),      SCENE(calls_move_to_the_gpu),
                                      SCENE(solvers_move_to_the_gpu),       SCENE(small_calls_stay),
                                      SCENE(a_warm_up_readies_the_solvers), SCENE(a_fork_breaks_the_start_off),
                                      SCENE(the_exit_breaks_the_start_off)};
  return kScenes;
}

}  // namespace scenes
