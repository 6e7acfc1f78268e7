// Many threads make mixed, checked calls while the mode changes under them. Memory must not grow after the first round.
#include <cblas.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <cinttypes>
#include <cstdio>
#include <random>
#include <thread>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"
#include "support/real_gpu.h"
#include "support/sanitizers.h"

namespace scenes {
namespace {

constexpr int kCallers = 32;
constexpr int kRounds = 5;
constexpr int kCallsPerRound = support::kSanitized ? 40 : 800;  // by each thread
constexpr std::uint64_t kCap = 8 << 20;                         // GPUBLAS_GPU_MEMORY must say so

std::vector<Checked> calls_of_orders(std::initializer_list<int> orders) {
  std::vector<Checked> all;
  for (const int order : orders) {
    for (const std::vector<Checked>& calls : {checked_calls<float>(order), checked_calls<double>(order)})
      all.insert(all.end(), calls.begin(), calls.end());
  }
  return all;
}

void dot_in_special_memory(bool promised) {
  auto* x = static_cast<double*>(gpublas_malloc(8000));
  std::fill_n(x, 1000, 2);
  if (promised) gpublas_promise_unchanged(x, 8000);
  require(cblas_ddot(1000, x, 1, x, 1) == 4000, "dot in pinned memory");
  gpublas_free(x);
}

// In KiB.
struct Usage {
  long heap, resident, gpu;

  static Usage now() {
    gpublas_release_gpu_memory();
    malloc_trim(0);
    support::enter_primary_context();
    std::size_t free = 0, total = 0;
    support::cuda("cuMemGetInfo_v2", &free, &total);
    const Usage usage{static_cast<long>(mallinfo2().uordblks >> 10), process_status("VmRSS"),
                      static_cast<long>((total - free) >> 10)};
    std::printf("heap %ld KiB, resident %ld KiB, GPU %ld KiB\n", usage.heap, usage.resident, usage.gpu);
    std::fflush(stdout);
    return usage;
  }
};

void mixed_calls() {
  const std::vector<Checked> small = calls_of_orders({1, 7, 33, 70});
  const std::vector<Checked> large = calls_of_orders({170, 290});
  std::barrier between(kCallers + 1);
  const auto work = [&](int thread) {
    std::minstd_rand random(thread + 1);
    for (int call = 0; call < kRounds * kCallsPerRound; ++call) {
      const auto dice = random() % 1000;
      if (dice < 2) gpublas_release_gpu_memory();
      if (dice % 200 == 0) gpublas_set_mode(dice % 400 == 0 ? GPUBLAS_MODE_GPU : GPUBLAS_MODE_AUTO);
      const std::vector<Checked>& calls = dice < 40 ? large : small;
      dice >= 990 ? dot_in_special_memory(dice % 2 == 0) : calls[random() % calls.size()]();
      require(gpublas_counter(GPUBLAS_DEVICE_BYTES) <= kCap, "the cap was passed");
      if ((call + 1) % kCallsPerRound != 0) continue;
      between.arrive_and_wait();
      between.arrive_and_wait();
    }
  };

  require(gpublas_warm_up() == 1, "no GPU");
  std::vector<std::jthread> threads;
  threads.reserve(kCallers);
  for (int i = 0; i < kCallers; ++i) threads.emplace_back(work, i);
  std::array<Usage, kRounds> after{};
  for (Usage& usage : after) {
    between.arrive_and_wait();
    usage = Usage::now();
    between.arrive_and_wait();
  }

  const std::uint64_t on_gpu = gpublas_counter(GPUBLAS_GPU_CALLS);
  const std::uint64_t on_cpu = gpublas_counter(GPUBLAS_HOST_CALLS) + gpublas_counter(GPUBLAS_BUILTIN_CALLS);
  std::printf("%d calls: %" PRIu64 " products on the GPU, %" PRIu64 " on the CPU\n",
              kCallers * kRounds * kCallsPerRound, on_gpu, on_cpu);
  require(on_gpu > on_cpu / 10 && on_cpu > on_gpu / 10, "the calls were not mixed");
  require(gpublas_counter(GPUBLAS_GPU_FAILURES) == 0 && gpublas_counter(GPUBLAS_DEVICE_BYTES) == 0, "counters");
  // Buffers follow the most calls that have ever been in progress at once, and cuBLAS loads kernels as it meets them.
  // So some rounds may add a step, where a leak adds to all.
  const auto growth_of = [&](long Usage::*part) {
    std::array<long, kRounds - 1> steps{};
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = after[i + 1].*part - after[i].*part;
    return std::ranges::min(steps);
  };
  require(growth_of(&Usage::gpu) <= 2 << 10, "GPU memory grew");
  if (support::kSanitized) return;
  require(growth_of(&Usage::heap) < 256, "the heap grew");
  require(growth_of(&Usage::resident) < 8 << 10, "resident memory grew");
}

}  // namespace

std::span<const Scene> soak() {
  static constexpr std::array kScenes{SCENE(mixed_calls)};
  return kScenes;
}

}  // namespace scenes
