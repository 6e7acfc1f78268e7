// What the program has set for itself: threads, affinity, floating-point state, stacks and limits.
#include <cblas.h>
#include <dlfcn.h>
#include <f77blas.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <complex>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"

// As Octave's does.
void xerbla_(const char* /*routine*/, const int* position, size_t /*routine_length*/) {
  throw std::invalid_argument(std::to_string(*position));
}

namespace scenes {
namespace {

std::vector<pid_t> our_threads() {
  std::vector<pid_t> found;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(thread.path() / "comm") >> name;
    if (name == "gpublas") found.push_back(std::stoi(thread.path().filename()));
  }
  return found;
}

template <class Result, class... Arguments>
Result openblas(const char* name, Arguments... arguments) {
  void* library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD);
  require(library != nullptr, "OpenBLAS is not the host");
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

float long_dot() {
  const std::vector<float> x(1 << 21, 1);
  return cblas_sdot(static_cast<int>(x.size()), x.data(), 1, x.data(), 1);
}

void long_calls_start_no_thread() { require(long_dot() == 1 << 21 && our_threads().empty(), "a thread was started"); }

// As threadpoolctl does.
void the_hosts_limit_is_ours() {
  product(10);
  const int before = openblas<int>("openblas_get_num_threads");
  openblas<void>("openblas_set_num_threads", 1);
  long_calls_start_no_thread();
  openblas<void>("openblas_set_num_threads", before);
  require(long_dot() == 1 << 21 && our_threads().empty() == (before == 1), "the limit did not end");
}

void our_limit_is_the_hosts() {
  gpublas_set_num_threads(1);
  product(10);
  require(openblas<int>("openblas_get_num_threads") == 1, "a host that was loaded later is not limited");
  gpublas_set_num_threads(0);
  require(openblas<int>("openblas_get_num_threads") == gpublas_get_num_threads(), "the host's number is not restored");
}

int cpus_of(pid_t thread) {
  cpu_set_t mask;
  require(sched_getaffinity(thread, sizeof mask, &mask) == 0, "sched_getaffinity");
  return CPU_COUNT(&mask);
}

// An OpenMP runtime has been preloaded, and has bound this thread.
void our_threads_are_not_bound_with_the_caller() {
  const int all = cpus_of(getppid());
  require(cpus_of(0) == 1, "the caller is not bound");
  long_dot();
  require(all == 1 || !our_threads().empty(), "one core was taken for the machine");
  for (const pid_t thread : our_threads()) require(cpus_of(thread) == all, "a thread is bound");
}

void exceptions_on_our_threads_reach_the_caller() {
  for (int i = 0; i < 30; ++i) {
    const bool overflows = i % 3 != 2;
    std::vector<float> x(1 << 21, 1);
    x.back() = overflows ? 1e30F : 1;
    std::feclearexcept(FE_ALL_EXCEPT);
    cblas_sdot(static_cast<int>(x.size()), x.data(), 1, x.data(), 1);
    require((std::fetestexcept(FE_OVERFLOW) != 0) == overflows, "a dot product's overflow flag");
  }
}

void directed_rounding_stays_on_the_cpu() {
  constexpr int kOrder = 200;
  const std::vector<double> tiny(std::size_t{kOrder} * kOrder, 0x1p-40);
  for (const auto& [mode, sign] : {std::pair(FE_UPWARD, 1.0), {FE_DOWNWARD, -1.0}, {FE_TOWARDZERO, -1.0}}) {
    std::vector<double> c(tiny.size(), 1);
    std::fesetround(mode);
    const bool on_gpu = uses_gpu([&, alpha = sign] {
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kOrder, kOrder, kOrder, alpha, tiny.data(), kOrder,
                  tiny.data(), kOrder, 1, c.data(), kOrder);
    });
    std::fesetround(FE_TONEAREST);
    require(!on_gpu && c.front() != 1 && (c.front() > 1) == (mode == FE_UPWARD), "the rounding mode was ignored");
  }
}

void calls_on_a_small_stack() {
  std::vector<Checked> calls = checked_calls<double>(170);
  calls.emplace_back([] { long_dot(); });
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 32 << 10);
  const auto call_all = [](void* all) -> void* {
    for (const Checked& call : *static_cast<std::vector<Checked>*>(all)) call();
    return nullptr;
  };
  pthread_t thread{};
  require(pthread_create(&thread, &attributes, call_all, &calls) == 0 && pthread_join(thread, nullptr) == 0, "thread");
}

void a_handler_throws() {
  const int bad = -1, one = 1;
  double x = 0;
  try {
    dgemv_("N", &bad, &one, &x, &x, &one, &x, &one, &x, &x, &one);
    require(false, "the handler was not called");
  } catch (const std::invalid_argument& error) {
    require(error.what() == std::string("2"), "the position");
  }
}

void row_major_adjoint() {
  using Z = std::complex<double>;
  const std::array a{Z(1, 2), Z(3, 4)};
  const Z x(1, 1), one(1), zero(0);
  for (int i = 0; i < 2; ++i) {
    std::array<Z, 2> y{};
    cblas_zgemv(CblasRowMajor, CblasConjTrans, 1, 2, &one, a.data(), 2, &x, 1, &zero, y.data(), 1);
    require(y == std::array{Z(3, -1), Z(7, -1)}, "zgemv");
  }
}

void product_on_cpu() {
  require(!uses_gpu([] { product(300); }), "the GPU was used");
}

}  // namespace

std::span<const Scene> environment() {
  static constexpr std::array kScenes{SCENE(long_calls_start_no_thread),
                                      SCENE(the_hosts_limit_is_ours),
                                      SCENE(our_limit_is_the_hosts),
                                      SCENE(our_threads_are_not_bound_with_the_caller),
                                      SCENE(exceptions_on_our_threads_reach_the_caller),
                                      SCENE(directed_rounding_stays_on_the_cpu),
                                      SCENE(calls_on_a_small_stack),
                                      SCENE(a_handler_throws),
                                      SCENE(row_major_adjoint),
                                      SCENE(product_on_cpu)};
  return kScenes;
}

}  // namespace scenes
