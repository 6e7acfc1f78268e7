// Plain calls, for tests that make trouble from outside; and calls on unusual memory or with traps.
#include <cblas.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cfenv>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"

namespace scenes {
namespace {

// Enough for a GPU's tiles and for several threads.
constexpr int kOrder = 260;

void every_routine() {
  for (const Checked& call : checked_calls<double>(kOrder)) call();
}

void two_products() {
  product(kOrder);
  product(8);
}

void memory_management() {
  auto* pinned = static_cast<double*>(gpublas_malloc(8000));
  if (pinned == nullptr) return;
  std::fill_n(pinned, 1000, 1);
  gpublas_promise_unchanged(pinned, 8000);
  require(cblas_ddot(1000, pinned, 1, pinned, 1) == 1000, "dot");
  gpublas_free(pinned);
  gpublas_release_gpu_memory();
}

// B is A shifted by a column. The pages are read-only during each call, and changed or replaced between them.
void operands_change_between_calls() {
  constexpr std::size_t kCount = std::size_t{kOrder} * (kOrder + 1);
  constexpr std::size_t kBytes = kCount * sizeof(double);
  const auto map = [](void* at, int fixed) {
    return static_cast<double*>(mmap(at, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0));
  };
  double* a = map(nullptr, 0);
  std::vector<double> c(kCount - kOrder);
  for (int value = 1; value <= 6; ++value) {
    require(value % 2 == 0 ? map(a, MAP_FIXED) == a : mprotect(a, kBytes, PROT_READ | PROT_WRITE) == 0, "mmap");
    std::fill_n(a, kCount, value);
    mprotect(a, kBytes, PROT_READ);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kOrder, kOrder, kOrder, 1, a, kOrder, a + kOrder, kOrder, 0,
                c.data(), kOrder);
    require(std::ranges::count(c, kOrder * value * value) == std::ssize(c), "stale or wrong operands");
  }
}

// Sizes repeat, so that the router has timings to work on.
void calls_with_traps() {
  constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
  const std::array groups{checked_calls<float>(5), checked_calls<float>(kOrder), checked_calls<double>(kOrder)};
  // Where the CPU cannot trap, the flags still tell.
  const int trapped = feenableexcept(kTraps) == -1 ? 0 : kTraps;
  for (int round = 0; round < 5; ++round) {
    if (round == 1) gpublas_warm_up();
    for (const std::vector<Checked>& calls : groups) std::ranges::for_each(calls, &Checked::operator());
  }
  require(std::fetestexcept(kTraps) == 0 && fegetexcept() == trapped, "the floating-point environment changed");
}

}  // namespace

std::span<const Scene> operands() {
  static constexpr std::array kScenes{SCENE(every_routine), SCENE(two_products), SCENE(memory_management),
                                      SCENE(operands_change_between_calls), SCENE(calls_with_traps)};
  return kScenes;
}

}  // namespace scenes
