// Many callers at once, and none at all.
#include <cblas.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <thread>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"
#include "support/sanitizers.h"

namespace scenes {
namespace {

std::uint64_t device_bytes() { return gpublas_counter(GPUBLAS_DEVICE_BYTES); }

std::uint64_t most_channels() { return std::clamp(std::thread::hardware_concurrency(), 4U, 32U); }

int large_order() {
  const char* text = std::getenv("LARGE_ORDER");
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : 8192;
}

void first_calls_together() {
  constexpr int kThreads = 200;
  const std::vector<Checked> calls = checked_calls<double>(170);
  const Checked smaller = checked_calls<double>(100).front();
  std::latch ready(kThreads), again(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i)
    threads.emplace_back([&, i] {
      ready.arrive_and_wait();
      calls[i % calls.size()]();
      again.arrive_and_wait();
      smaller();
    });
  threads.clear();
  // Timing decides how many channels take memory.
  require(device_bytes() < most_channels() * (32U << 20), "GPU memory grew with the threads");
}

void callers_get_channels_of_their_own() {
  const std::vector<Checked> calls = checked_calls<double>(260);
  for (const Checked& call : calls) call();
  const std::uint64_t pinned_for_one = gpublas_counter(GPUBLAS_PINNED_BYTES), held_by_one = device_bytes();
  std::atomic<std::size_t> made{0};
  const auto call_until = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) calls[made++ % calls.size()]();
  };
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) thread = std::jthread(call_until);
  await([&] { return gpublas_counter(GPUBLAS_PINNED_BYTES) > 3 * pinned_for_one; }, "too few channels were opened");
  if (!support::kSanitized) await_child(start_child([&] { calls.front()(); }));
  await([&, until = made + 10 * calls.size()] { return made >= until; }, "the callers are stuck");
  threads.clear();
  require(gpublas_counter(GPUBLAS_PINNED_BYTES) <= most_channels() * pinned_for_one, "too many channels were opened");
  require(device_bytes() > held_by_one, "only one channel was used");
  gpublas_release_gpu_memory();
  require(device_bytes() == 0, "a channel kept its memory");
}

// GPUBLAS_GPU_MEMORY is 8 MiB.
void callers_share_one_cap() {
  const std::vector<Checked> calls = checked_calls<double>(200);
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (const Checked& call : calls) {
        call();
        product(600);
        require(device_bytes() <= (8 << 20), "the channels together passed the cap");
      }
    });
  }
  threads.clear();
  require(uses_gpu([] { product(600); }), "idle channels kept the memory from a lone caller");
}

void processes_together() {
  std::vector<pid_t> children(support::kSanitized ? 4 : 32);
  const std::vector<Checked> calls = checked_calls<double>(170);
  for (pid_t& child : children) {
    child = start_child([&] {
      for (const Checked& call : calls) require(uses_gpu(call), "a process was kept off the GPU");
      require(device_bytes() < (32 << 20), "a process took more GPU memory than it needed");
    });
  }
  for (const pid_t child : children) await_child(child);
}

void small_calls_beside_a_large_one() {
  const int n = large_order();
  const std::vector<double> ones(static_cast<std::size_t>(n) * n, 1);
  std::vector<double> c(ones.size());
  const int order = gpublas_get_mode() == GPUBLAS_MODE_GPU ? 64 : 400;
  require(gpublas_warm_up() == 1, "no GPU");
  for (int i = 0; i < 8; ++i) product(order);

  const std::uint64_t sent = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
  std::atomic<bool> has_ended{false};
  std::jthread large([&] {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, ones.data(), n, ones.data(), n, 0, c.data(), n);
    has_ended = true;
  });
  await([&] { return gpublas_counter(GPUBLAS_BYTES_UPLOADED) > sent; }, "the large call did not go to the GPU");
  product(order);
  require(!has_ended, "a small call ended after the large one");
  large.join();
  require(c.front() == n && c.back() == n, "the large product");
}

void memory_goes_back_when_asked() {
  gpublas_release_gpu_memory();
  require(gpublas_counter(GPUBLAS_PINNED_BYTES) == 0, "releasing memory started the GPU");
  const std::vector<double> promised(1000, 1);
  require(gpublas_promise_unchanged(promised.data(), 8000) == 1, "no GPU");
  for (int i = 0; i < 2; ++i) {
    require(uses_gpu([] { product(300); }) && device_bytes() > 8000, "no memory was kept");
    gpublas_release_gpu_memory();
    require(device_bytes() == 8000, "just the promised array should be left");
    require(cblas_ddot(1000, promised.data(), 1, promised.data(), 1) == 1000, "dot");
  }
  gpublas_release_promise(promised.data());
}

// Large is more than a thousandth of the GPU's memory.
void memory_goes_back_when_unused() {
  product(large_order());
  const std::uint64_t large = device_bytes();
  require(large > 0, "no memory was kept");
  await([&] { return product(20), device_bytes() < large / 2; }, "small calls kept a large call's memory");
  await([] { return device_bytes() == 0; }, "an idle process kept its memory");
  require(uses_gpu([] { product(600); }), "the GPU is not used again");
}

// It needs starve.c, to refuse the threads that look after GPU memory.
void memory_goes_back_after_a_lack_of_threads() {
  constexpr int kRows = 400;
  const std::vector<double> a(std::size_t{kRows} * kRows, 1), ones(kRows, 1);
  std::vector<double> sums(kRows);
  const auto uploads_matrix = [&] {
    const std::uint64_t before = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
    cblas_dgemv(CblasColMajor, CblasTrans, kRows, kRows, 1, a.data(), kRows, ones.data(), 1, 0, sums.data(), 1);
    require(std::ranges::count(sums, kRows) == kRows, "sums");
    return gpublas_counter(GPUBLAS_BYTES_UPLOADED) - before > sizeof(double) * a.size() / 2;
  };
  gpublas_set_reuse(GPUBLAS_REUSE_ON);
  require(gpublas_warm_up() != 0, "no GPU");
  setenv("STARVE_THREADS", "1", 1);
  for (int call = 0; call < 8; ++call) uploads_matrix();
  unsetenv("STARVE_THREADS");
  if (uploads_matrix()) std::puts("skipped: no copy was made");
  await([] { return device_bytes() == 0; }, "an idle process kept its memory");
}

// Other libraries' threads must be kept quiet by the settings.
void idle_threads_sleep() {
  const std::vector<float> ones(1 << 20, 1);
  require(cblas_sdot(1 << 20, ones.data(), 1, ones.data(), 1) == 1 << 20, "dot");
  product(600);
  require(process_status("Threads") >= 4, "no workers were started");
  const auto is_quiet = [] {
    rusage before{}, after{};
    getrusage(RUSAGE_SELF, &before);
    const clock_t start = clock();
    usleep(200'000);
    getrusage(RUSAGE_SELF, &after);
    return clock() - start < CLOCKS_PER_SEC / 100 && after.ru_nvcsw - before.ru_nvcsw < 20;
  };
  for (int attempt = 1; !is_quiet(); ++attempt) require(attempt < 4, "threads spin or poll while there is no work");
}

}  // namespace

std::span<const Scene> threads() {
  static constexpr std::array kScenes{SCENE(first_calls_together),
                                      SCENE(processes_together),
                                      SCENE(small_calls_beside_a_large_one),
                                      SCENE(memory_goes_back_when_asked),
                                      SCENE(memory_goes_back_when_unused),
                                      SCENE(memory_goes_back_after_a_lack_of_threads),
                                      SCENE(idle_threads_sleep),
                                      SCENE(callers_get_channels_of_their_own),
                                      SCENE(callers_share_one_cap)};
  return kScenes;
}

}  // namespace scenes
