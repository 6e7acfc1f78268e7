// The program, or another one, uses CUDA itself.
#include <cblas.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "process/scenes/calls.h"
#include "process/scenes/scene.h"
#include "support/real_gpu.h"

namespace scenes {
namespace {

using support::cuda;

void product_on_gpu() {
  require(uses_gpu([] { product(300); }), "the GPU was not used");
}

void* current_context() {
  void* context = nullptr;
  cuda("cuCtxGetCurrent", &context);
  return context;
}

// What cudaDeviceReset does.
void reset_between_calls() {
  auto* pinned = static_cast<double*>(gpublas_malloc(8000));
  std::fill_n(pinned, 1000, 1);
  for (int i = 0; i < 3; ++i) {
    require(gpublas_promise_unchanged(pinned, 8000) == 1, "no promise");
    product_on_gpu();
    cuda("cuDevicePrimaryCtxReset_v2", 0);
    if (i == 1) gpublas_release_gpu_memory();
    require(cblas_ddot(1000, pinned, 1, pinned, 1) == 1000, "dot");
  }
  cuda("cuDevicePrimaryCtxReset_v2", 0);
  gpublas_free(pinned);
  gpublas_release_gpu_memory();
  require(gpublas_counter(GPUBLAS_DEVICE_BYTES) == 0 && gpublas_counter(GPUBLAS_GPU_FAILURES) == 0, "counters");
}

void the_current_context_stays() {
  cuda("cuInit", 0U);
  product_on_gpu();
  require(current_context() == nullptr, "a context was left current");
  void* own = nullptr;
  cuda("cuCtxCreate_v2", &own, 0U, 0);
  product_on_gpu();
  gpublas_release_gpu_memory();
  require(current_context() == own, "the program's context is no longer current");
}

// The runtime needs a real driver.
void the_last_error_stays() {
  void* runtime = dlopen("libcudart.so", RTLD_LAZY);
  require(runtime != nullptr, "no CUDA runtime");
  const auto call = [&](const char* name, auto... arguments) {
    return reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(runtime, name))(arguments...);
  };
  int device = -1;
  require(call("cudaSetDevice", 0) == 0, "cudaSetDevice");
  const int error = call("cudaSetDevice", 9999);
  product_on_gpu();
  require(error != 0 && call("cudaGetLastError") == error, "the last error changed");
  require(call("cudaDeviceReset") == 0, "cudaDeviceReset");
  product_on_gpu();
  require(call("cudaGetLastError") == 0 && call("cudaGetDevice", &device) == 0 && device == 0, "an error was left");
}

void a_graph_is_being_captured() {
  product_on_gpu();
  support::enter_primary_context();
  void* stream = nullptr;
  void* graph = nullptr;
  cuda("cuStreamCreate", &stream, 1U);
  cuda("cuStreamBeginCapture_v2", stream, 0);
  gpublas_release_gpu_memory();
  product_on_gpu();
  require(uses_gpu([] { solve(300); }), "LAPACK did not use the GPU");
  cuda("cuStreamEndCapture", stream, &graph);
  int mode = 0;
  cuda("cuThreadExchangeStreamCaptureMode", &mode);
  require(mode == 0, "the thread's capture mode changed");
}

// `count` ones, in memory that this function of the driver's gives.
double* ones_from(const char* allocate, std::size_t count) {
  support::enter_primary_context();
  double* memory = nullptr;
  const std::vector<double> ones(count, 1);
  cuda(allocate, &memory, count * sizeof(double), 1U);
  cuda("cuMemcpyAsync", memory, ones.data(), count * sizeof(double), nullptr);
  cuda("cuStreamSynchronize", nullptr);
  return memory;
}

// One call works in place, and the other copies its operand.
void sums_of(const double* ones) {
  require(uses_gpu([&] { require(cblas_dasum(1000, ones, 1) == 1000, "asum"); }), "the GPU was not used");
  require(cblas_ddot(1000, ones, -1, ones, -1) == 1000, "dot");
}

void another_thread_captures() {
  const double* on_gpu = ones_from("cuMemAlloc_v2", 1000);
  for (const unsigned stream_flags : {0U, 1U}) {
    void* stream = nullptr;
    void* graph = nullptr;
    cuda("cuStreamCreate", &stream, stream_flags);
    cuda("cuStreamBeginCapture_v2", stream, 0);
    std::thread([&] { sums_of(on_gpu), product_on_gpu(); }).join();
    cuda("cuStreamEndCapture", stream, &graph);
  }
}

// Returns its stream, which does not synchronise with any other.
void* launch_kernel(std::int64_t nanoseconds) {
  constexpr const char* kSource = R"(
    .version 6.0
    .target sm_50
    .address_size 64
    .entry linger(.param .u64 time) {
      .reg .u64 now, end;
      .reg .pred early;
      ld.param.u64 end, [time];
      mov.u64 now, %globaltimer;
      add.u64 end, end, now;
    again:
      mov.u64 now, %globaltimer;
      setp.lt.u64 early, now, end;
      @early bra again;
    })";
  support::enter_primary_context();
  void *module = nullptr, *kernel = nullptr, *stream = nullptr, *argument = &nanoseconds;
  cuda("cuModuleLoadData", &module, kSource);
  cuda("cuModuleGetFunction", &kernel, module, "linger");
  cuda("cuStreamCreate", &stream, 1U);
  cuda("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, stream, &argument, nullptr);
  return stream;
}

bool is_running(void* stream) { return support::try_cuda("cuStreamQuery", stream) != 0; }

void a_long_kernel_runs() {
  require(gpublas_warm_up() == 1, "no GPU");
  void* stream = launch_kernel(3'000'000'000);
  for (const int order : {300, 500, 300}) require(uses_gpu([=] { product(order); }), "the GPU was not used");
  solve(100);
  require(is_running(stream), "a call waited for the kernel");
}

void a_device_operand_waits_for_a_kernel() {
  const double* on_gpu = ones_from("cuMemAlloc_v2", 1000);
  sums_of(on_gpu);
  for (const int increment : {1, -1}) {
    void* stream = launch_kernel(100'000'000);
    cblas_dnrm2(1000, on_gpu, increment);
    require(!is_running(stream), "an operand was read that a kernel may have been writing");
  }
}

void managed_memory_is_not_for_the_cpu() {
  const double* managed = ones_from("cuMemAllocManaged", 1000);
  sums_of(managed);
  void* stream = launch_kernel(100'000'000);
  require(cblas_dnrm2(400, managed, -2) == 20 && !is_running(stream), "the CPU read it while a kernel ran");
}

void a_child_of_a_program_that_uses_cuda() {
  support::enter_primary_context();
  await_child(
      start_child([] { require(uses_gpu([] { product(300); }) == has_service(), "where the child's call ran"); }));
  product_on_gpu();
}

// Another process. It must be started before this one uses CUDA.
class Hog {
 public:
  Hog() {
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data()) == 0, "socketpair");
    process_ = start_child([this] {
      close(ends_[0]);
      for (char sign = 0; read(ends_[1], &sign, 1) == 1 && write(ends_[1], take_all(), 1) == 1;) continue;
    });
    close(ends_[1]);
  }
  ~Hog() {
    close(ends_[0]);
    await_child(process_);
  }
  Hog(const Hog&) = delete;
  Hog& operator=(const Hog&) = delete;

  void fill_gpu() const {
    char sign = 0;
    require(write(ends_[0], &sign, 1) == 1 && read(ends_[0], &sign, 1) == 1, "the other process failed");
  }

 private:
  static const char* take_all() {
    support::enter_primary_context();
    void* memory = nullptr;
    for (std::size_t bytes = std::size_t{1} << 36; bytes >= 4096; bytes /= 2) {
      while (support::try_cuda("cuMemAlloc_v2", &memory, bytes) == 0) continue;
    }
    return "!";
  }

  std::array<int, 2> ends_{};
  pid_t process_;
};

void all_calls_stay_on_the_cpu() {
  for (const Checked& call : checked_calls<double>(170)) call();
  require(!uses_gpu([] { product(500), solve(300); }), "the GPU was not full");
}

void the_gpu_is_full_from_the_start() {
  const Hog hog;
  hog.fill_gpu();
  all_calls_stay_on_the_cpu();
}

void the_gpu_is_full_for_a_while() {
  {
    const Hog hog;
    require(gpublas_warm_up() == 1, "no GPU");
    for (const Checked& call : checked_calls<double>(170)) require(uses_gpu(call), "the GPU was not used");
    gpublas_release_gpu_memory();
    hog.fill_gpu();
    all_calls_stay_on_the_cpu();
  }
  await([] { return uses_gpu([] { product(300); }); }, "the GPU is not used again");
}

}  // namespace

std::span<const Scene> beside_cuda() {
  static constexpr std::array kScenes{SCENE(product_on_gpu),
                                      SCENE(reset_between_calls),
                                      SCENE(the_current_context_stays),
                                      SCENE(the_last_error_stays),
                                      SCENE(a_graph_is_being_captured),
                                      SCENE(another_thread_captures),
                                      SCENE(a_long_kernel_runs),
                                      SCENE(a_device_operand_waits_for_a_kernel),
                                      SCENE(managed_memory_is_not_for_the_cpu),
                                      SCENE(a_child_of_a_program_that_uses_cuda),
                                      SCENE(the_gpu_is_full_from_the_start),
                                      SCENE(the_gpu_is_full_for_a_while)};
  return kScenes;
}

}  // namespace scenes
