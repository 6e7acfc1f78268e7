// Forks, exits and cancellations that meet calls in progress.
#include <cblas.h>
#include <f77lapack.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"

namespace scenes {
namespace {

// OpenBLAS uses threads for both. The first is forwarded to it, and the second is routed.
constexpr std::array kOrders{100, 200};

std::atomic<int> rounds{0};

void call_for_ever() {
  for (;; ++rounds) {
    for (const int order : kOrders) product(order);
  }
}

void await_rounds() {
  await([until = rounds + 3] { return rounds >= until; }, "the other threads are stuck");
}

void busy_threads() {
  for (int i = 0; i < 2; ++i) std::thread(call_for_ever).detach();
  await_rounds();
}

void expect_in_child(const std::function<void()>& call) {
  require(uses_gpu(call) == (has_service() && gpublas_get_mode() == GPUBLAS_MODE_GPU), "where a child's call ran");
}

void fork_repeatedly() {
  for (int i = 0; i < 20; ++i) {
    await_child(start_child([] {
      for (const int order : kOrders) expect_in_child([=] { product(order); });
      gpublas_release_gpu_memory();
    }));
  }
  await_rounds();
}

void fork_beside_solvers() {
  solve(200);
  const auto solve_until = [](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++rounds) solve(200);
  };
  const std::jthread first(solve_until), second(solve_until);
  for (int i = 0; i < 10; ++i) {
    await_rounds();
    await_child(start_child([] { expect_in_child([] { solve(200); }); }));
  }
}

// A factorisation that outlasts the time for which a fork waits for a call on one thread.
void fork_during_a_long_factorisation() {
  const auto factorise_until = [](const std::stop_token& stop) {
    constexpr int kRows = 2500;
    std::vector<double> a(std::size_t{kRows} * kRows);
    std::vector<int> pivots(kRows);
    for (int info = 0; !stop.stop_requested(); ++rounds) {
      for (std::size_t i = 0; i < a.size(); ++i) a[i] = i % (kRows + 1) == 0 ? 2 : 1;
      dgetrf_(&kRows, &kRows, a.data(), &kRows, pivots.data(), &info);
      require(info == 0 && std::abs(a.back() - (kRows + 1.0) / kRows) < 1e-9, "getrf");
    }
  };
  const std::jthread factorising(factorise_until);
  await([] { return rounds > 0; }, "the factorisation is stuck");
  for (int i = 0; i < 10; ++i) {
    usleep(10'000);
    await_child(start_child([] { solve(200); }));
  }
  await_rounds();
}

void one_solve() { solve(40); }
void await_input() { require(std::getchar() == '\n', "no input"); }

// Each time at a later point of reading the settings, finding the host and starting the GPU.
void fork_during_the_first_call() {
  for (int delay = 1; delay < 40'000; delay += delay / 2 + 20) {
    await_child(start_child([=] {
      const std::jthread first(product, 200);
      usleep(delay);
      await_child(start_child([] {
        product(200);
        _exit(0);  // the exit handlers of a library that was half loaded are its own affair
      }));
    }));
  }
}

// A fork waits for other threads' calls, which leaves them time to make the process's first copy.
void fork_while_the_first_copy_is_made() {
  constexpr int kOrder = 400;
  static std::vector<double> a;
  a.assign(std::size_t{kOrder} * kOrder, 1);
  static constexpr auto kSum = [] {
    const std::vector<double> ones(kOrder, 1);
    std::vector<double> sums(kOrder);
    for (int call = 0; call < 8; ++call)
      cblas_dgemv(CblasColMajor, CblasTrans, kOrder, kOrder, 1, a.data(), kOrder, ones.data(), 1, 0, sums.data(), 1);
    return sums[kOrder / 2];
  };
  gpublas_set_reuse(GPUBLAS_REUSE_ON);
  product(20);
  require(pthread_atfork([] { std::thread(kSum).join(); }, nullptr, nullptr) == 0, "pthread_atfork");
  await_child(start_child([] {
    require(kSum() == kOrder, "the child's first sum");
    ++a[a.size() / 2];
    require(kSum() == kOrder + 1, "the child's sum is stale");
  }));
  if (gpublas_counter(GPUBLAS_BYTES_UPLOADED) > 8 * sizeof(double) * a.size()) std::puts("skipped: no copy was made");
}

void exit_from_thread() {
  std::thread(std::exit, 0).detach();
  pause();
}

// Not allowed by POSIX, but common. It must not wait for the call that it has interrupted.
void exit_from_signal_handler() {
  constexpr int kOrder = 600;
  std::vector<double> a(std::size_t{kOrder} * kOrder), c(a);
  const auto multiply = [&] {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kOrder, kOrder, kOrder, 1, a.data(), kOrder, a.data(),
                kOrder, 0, c.data(), kOrder);
  };
  multiply();
  // An exit from inside malloc hangs any program. So the handler exits only if another thread can take malloc's locks.
  static std::atomic<int> heap_visits;
  std::signal(SIGUSR1, [](int) {  // NOLINT(bugprone-signal-handler)
    const int before = heap_visits;
    usleep(10'000);
    if (heap_visits > before + 1) std::exit(0);
  });
  std::thread([caller = pthread_self()] {
    for (;; usleep(100)) {
      mallinfo2();
      if (++heap_visits % 100 == 0) pthread_kill(caller, SIGUSR1);
    }
  }).detach();
  for (;;) multiply();
}

void cancel_a_caller() {
  const auto call_until_cancelled = [](void*) -> void* {
    for (;; pthread_testcancel()) product(200);
  };
  for (const int delay : {0, 300, 3000, 30'000}) {
    pthread_t thread{};
    require(pthread_create(&thread, nullptr, call_until_cancelled, nullptr) == 0, "pthread_create");
    usleep(delay);
    require(pthread_cancel(thread) == 0 && pthread_join(thread, nullptr) == 0, "pthread_cancel");
  }
  product(200);
}

}  // namespace

std::span<const Scene> lifetime() {
  static constexpr std::array kScenes{SCENE(busy_threads),
                                      SCENE(fork_repeatedly),
                                      SCENE(fork_during_the_first_call),
                                      SCENE(fork_while_the_first_copy_is_made),
                                      SCENE(exit_from_thread),
                                      SCENE(exit_from_signal_handler),
                                      SCENE(cancel_a_caller),
                                      SCENE(fork_beside_solvers),
                                      SCENE(fork_during_a_long_factorisation),
                                      SCENE(one_solve),
                                      SCENE(await_input)};
  return kScenes;
}

}  // namespace scenes
