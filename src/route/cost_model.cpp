#include "route/cost_model.h"

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "core/stopwatch.h"
#include "route/on_cpu.h"

namespace gpublas::route {
namespace {

// Generous to the CPU, since an error the other way would make the program slower.
constexpr double kFlopsPerCore = 40e9;
constexpr double kMemoryPerCore = 10e9;
constexpr double kMostMemory = 200e9;
constexpr double kSlowestOptimisedCore = 10e9;

// Waking threads, the first upload and the last download.
constexpr double kGpuLatency = 200e-6;
// The device calls for one kernel and its two uploads, which is what limits a plan of tiny tiles.
constexpr double kStepSeconds = 40e-6;
// The share of the shorter stages that the longest does not hide.
constexpr double kUnhidden = 0.35;
// Both directions together carry this much more than one alone.
constexpr double kTwoWayGain = 1.4;

double bytes(const Matrix& matrix) {
  return static_cast<double>(matrix.rows * matrix.cols) * static_cast<double>(matrix.element_size);
}

}  // namespace

CpuRates estimate_cpu_rates(int cpus) {
  const CpuRates optimised{kFlopsPerCore * cpus, std::min(kMemoryPerCore * cpus, kMostMemory)};
  // Small enough that a threaded BLAS does not wake its threads.
  constexpr Index kSize = 56;
  using Square = std::array<double, kSize * kSize>;
  const std::unique_ptr<std::array<Square, 2>> zeros(new (std::nothrow) std::array<Square, 2>());
  if (!zeros) return optimised;
  const Matrix input = Matrix::of((*zeros)[0].data(), kSize, kSize, kSize);
  const Call call{.routine = Routine::gemm,
                  .precision = Precision::d,
                  .alpha = Scalar(1.0),
                  .a = input,
                  .b = input,
                  .c = Matrix::of((*zeros)[1].data(), kSize, kSize, kSize)};
  double flops = 0;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Stopwatch watch;
    run_on_cpu(call);
    flops = std::max(flops, call.flops() / std::max(watch.seconds(), 1e-9));
  }
  if (cpu_place(call) == Place::host && flops >= kSlowestOptimisedCore) return optimised;
  return {flops, optimised.memory};
}

double cpu_seconds(const Call& call, const CpuRates& rates) {
  const double compute = call.flops() / (rates.double_flops * (is_double(call.precision) ? 1 : 2));
  return std::max(compute, (bytes(call.a) + bytes(call.b) + bytes(call.c)) / rates.memory);
}

std::optional<double> gpu_seconds(const Call& call, const gpu::Resources& resources) {
  const std::optional<gpu::Workload> workload = gpu::workload(call, resources);
  if (!workload) return std::nullopt;
  const double up = workload->bytes_up;
  const double down = bytes(call.c);
  const double link = resources.rates.link;
  const double transfer = std::max(std::max(up, down) / link,
                                   (up + down) / std::min(kTwoWayGain * link, gpu::staging_rate(resources.threads)));
  const double compute =
      std::max(call.flops() / resources.rates.flops(call.precision), kStepSeconds * workload->streamed_steps);
  return kGpuLatency + std::max(transfer, compute) + kUnhidden * std::min(transfer, compute);
}

}  // namespace gpublas::route
