#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "cli/commands.h"
#include "cli/median.h"
#include "cli/own_library.h"
#include "cli/problems/problem.h"
#include "core/settings.h"
#include "gpu/device.h"
#include "host/lapack.h"
#include "os/pinning.h"
#include "route/log/words.h"
#include "route/on_cpu.h"
#include "route/shared_gpu/offer.h"
#include "route/shared_gpu/reuse.h"
#include "route/shared_gpu/warm_up.h"

namespace gpublas::cli {
namespace {

constexpr const char* kInfoUsage = R"(usage: gpublas info [--brief]

Shows the library, the host BLAS and LAPACK, the settings, CUDA, the GPUs, and the service with its clients. It then
measures the sizes from which the GPU wins. If no GPU is usable it says why and what to do, and the exit status is 1.

  --brief  only the settings, CUDA, the GPUs and the service
)";

void show(const std::string& label, const std::string& text) {
  std::printf("  %-22s %s\n", label.c_str(), text.c_str());
}

std::string rounded(double value, const char* unit) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), value < 10 ? "%.2f %s" : "%.0f %s", value, unit);
  return text.data();
}

std::string describe_host() {
  const host::HostBlas& blas = host::host_of({});
  if (blas.path() == nullptr) return "none: the built-in kernels serve";
  if (blas.function(Routine::gemm, Precision::d) == nullptr)
    return blas.path() + std::string(", outrun by the built-in kernels");
  const int threads = blas.threads().count();
  return blas.path() + (threads > 0 ? ", " + std::to_string(threads) + " threads" : "");
}

std::string describe_lapack() {
  const char* path = host::lapack_path({.routine = Routine::getrf, .precision = Precision::d});
  return path != nullptr ? path : "none: programs that call LAPACK need one";
}

std::string describe_devices(const DeviceList& list) {
  if (list.none) return "none";
  if (list.count == 0 && list.all) return "all";
  if (list.count == 0) return settings().ranks.count > 1 ? "one, by the local rank" : "0";
  std::string text;
  for (int i = 0; i < list.count; ++i) text += (i > 0 ? "," : "") + std::to_string(list.numbers[i]);
  return text;
}

std::string describe_cap(const MemoryCap& cap) {
  if (!cap.chosen) return "as needed";
  return cap.bytes == MemoryCap().bytes ? rounded(100 * cap.share, "%")
                                        : rounded(static_cast<double>(cap.bytes >> 20), "MiB");
}

std::string describe_reuse() {
  const Reuse reuse = settings().reuse;
  std::string text = std::array{"off", "on", "auto"}[ordinal(reuse)];
  const char* why =
      settings().reproducible ? "GPUBLAS_REPRODUCIBLE overrules it" : route::shared_gpu::why_no_reuse(reuse);
  if (why == nullptr && reuse == Reuse::automatic) why = os::why_pins_may_be_hidden();
  return why != nullptr ? text + ", and not available: " + why : text;
}

void show_settings() {
  const Settings& chosen = settings();
  std::puts("Settings in force");
  show("GPUBLAS_MODE", std::array{"auto", "cpu", "gpu"}[ordinal(chosen.mode)]);
  show("GPUBLAS_START", std::array{"auto", "now"}[ordinal(chosen.start)]);
  show("GPUBLAS_SERVICE", route::shared_gpu::uses_service() ? "on" : "off");
  if (chosen.service_idle) show("GPUBLAS_SERVICE_IDLE", std::to_string(*chosen.service_idle) + " s");
  show("GPUBLAS_CPU_BLAS", chosen.builtin_only          ? "builtin"
                           : chosen.cpu_blas[0] != '\0' ? chosen.cpu_blas.data()
                                                        : "the program's, or an installed one");
  show("GPUBLAS_REUSE", describe_reuse());
  show("GPUBLAS_DEVICES", describe_devices(chosen.devices));
  show("GPUBLAS_GPU_MEMORY", describe_cap(chosen.gpu_memory));
  show("GPUBLAS_THREADS", std::to_string(configured_threads()));
  show("GPUBLAS_SIMD", std::array{"auto", "avx512", "avx2", "portable"}[ordinal(chosen.simd)]);
  show("GPUBLAS_PRECISION", std::array{"auto", "exact", "emulated", "tf32"}[ordinal(chosen.arithmetic)]);
  show("GPUBLAS_REPRODUCIBLE", chosen.reproducible ? "on" : "off");
  show("GPUBLAS_LOG", std::array{"off", "summary", "calls"}[ordinal(chosen.log)]);
  if (chosen.ranks.count > 1)
    show("local rank", std::to_string(chosen.ranks.own) + " of " + std::to_string(chosen.ranks.count));
}

void show_remedy(std::string_view cause) {
  static constexpr std::array<std::pair<const char*, const char*>, 6> kRemedies{{
      {"no NVIDIA driver",
       "on a machine with an NVIDIA GPU, install NVIDIA's driver; a container must be given the GPU"},
      {"no cuBLAS 12 or 13", "pip install nvidia-cublas nvidia-cusolver, which is the wheel's extra cu13"},
      {"no cuBLAS 12 was", "pip install nvidia-cublas-cu12 nvidia-cusolver-cu12, which is the wheel's extra cu12"},
      {"LAPACK stays on the CPU", "pip install nvidia-cusolver, or nvidia-cusolver-cu12 beside cuBLAS 12"},
      {"the driver is too old", "install a driver for CUDA 12 or later"},
      {"no CUDA support", "build gpublas with the CUDA toolkit, or install its wheel"},
  }};
  for (const auto& [words, remedy] : kRemedies) {
    if (cause.find(words) != cause.npos) show("what to do", remedy);
  }
}

void show_lines(const std::vector<std::pair<std::string, std::string>>& lines) {
  for (const auto& [part, text] : lines) {
    show(part, text);
    show_remedy(text);
  }
}

void show_other_services(bool has_shown_own) {
  for (const auto& [is_own, lines] : describe_services()) {
    if (is_own && has_shown_own) continue;
    std::puts(is_own ? "The service" : "A service for other programs");
    show_lines(lines);
  }
}

void show_gpus() {
  if (!route::shared_gpu::uses_service()) show_lines(gpu::describe_system());
  for (const auto& [is_own, lines] : describe_services()) {
    if (is_own && route::shared_gpu::uses_service()) show_lines(lines);
  }
  const gpu::Resources first = route::shared_gpu::resources();
  show("link", rounded(first.rates.link / 1e9, "GB/s") + (settings().reproducible ? ", assumed" : ", measured"));
  const gpu::Rates& rates = first.rates;
  const auto show_arithmetic = [](const char* label, double flops, double gain, const char* plain, const char* other) {
    show(label, (gain > 0 ? other : plain) + (", about " + rounded(flops * (gain > 0 ? gain : 1) / 1e12, "TFLOP/s")));
  };
  show_arithmetic("single precision", rates.single_flops, rates.emulation.single_gain,
                  settings().arithmetic == Arithmetic::tf32 ? "TF32" : "native", route::kSplitWords);
  show_arithmetic("double precision", rates.double_flops, rates.emulation.double_gain, "native", route::kEmulatedWords);
}

// The least order from which the GPU wins twice running. Larger ones are tried until a call is long.
std::string crossover(const std::string& routine) {
  constexpr double kBudget = 0.01;
  constexpr double kLongCall = 0.1;
  int winning_since = 0;
  int tried = 0;
  for (const int order : {128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096}) {
    const problems::Problem problem(problems::parse_case(routine + ":" + std::to_string(tried = order)));
    bool served = true;
    const auto run_on_gpu = [&] {
      using route::shared_gpu::offer;
      const auto result = problem.solver() != nullptr
                              ? offer(solvers::Task(problem.solver()->call()), route::Reason::mode_gpu)
                              : offer(gpu::Task{problem.call()}, route::Reason::mode_gpu);
      served &= chooses_gpu(result.reason);
    };
    const auto run_on_cpu = [&] {
      if (problem.solver() != nullptr) return route::run_on_cpu(problem.solver()->call());
      route::run_on_cpu(problem.call());
    };
    const auto restore = [&] { problem.restore(); };
    const double on_gpu = median_seconds(run_on_gpu, kBudget, restore);
    const double on_cpu = median_seconds(run_on_cpu, kBudget, restore);
    const bool wins = served && on_gpu < on_cpu;
    if (wins && winning_since > 0) break;
    winning_since = wins ? order : 0;
    if (std::max(on_gpu, on_cpu) > kLongCall) break;
  }
  return winning_since > 0 ? "from n = " + std::to_string(winning_since) : "not up to n = " + std::to_string(tried);
}

}  // namespace

int info(int argc, char** argv) {
  if (argc == 2 && (std::string(argv[1]) == "--help" || std::string(argv[1]) == "-h"))
    return std::fputs(kInfoUsage, stdout) < 0 ? 1 : 0;
  const bool is_brief = argc == 2 && std::string(argv[1]) == "--brief";
  if (argc > 1 && !is_brief) throw std::invalid_argument("its only option is --brief");
  // A wheel's CUDA is found from the library's place.
  const std::string library = std::filesystem::canonical(own_library().path()).string();
  if (!is_brief) {
    std::puts("gpublas " GPUBLAS_VERSION);
    show("library", library);
    show("host BLAS", describe_host());
    show("host LAPACK", describe_lapack());
  }
  show_settings();
  std::puts("GPU");
  std::fflush(stdout);
  if (current_mode() == Mode::cpu || !route::shared_gpu::start()) {
    const char* why = route::shared_gpu::why_unusable();
    show("none is usable", why != nullptr ? why : "GPUBLAS_MODE=cpu");
    if (why != nullptr) show_remedy(why);
    if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES"))
      show("CUDA_VISIBLE_DEVICES", "'" + std::string(visible) + "'");
    show_other_services(false);
    return 1;
  }
  show_gpus();
  show_other_services(route::shared_gpu::uses_service());
  if (is_brief) return 0;
  std::puts("The GPU is faster, on square matrices in ordinary memory");
  for (const char* routine :
       {"sgemm", "dgemm", "cgemm", "zgemm", "dsyrk", "dtrsm", "dgetrf", "dpotrf", "dgeqrf", "dsyevd"}) {
    const Call call = problems::parse_case(routine + std::string(":1")).call;
    if (is_lapack(call.routine) && (route::shared_gpu::why_no_solver(call.routine, call.precision) != nullptr ||
                                    host::lapack_path(call.head()) == nullptr))
      continue;
    std::fflush(stdout);
    show(routine, crossover(routine));
  }
  return 0;
}

}  // namespace gpublas::cli
