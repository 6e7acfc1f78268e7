#include "route/cost_model.h"

#include <algorithm>

#include "core/cpu_count.h"
#include "core/settings.h"
#include "host/probe.h"

namespace gpublas::route {
namespace {

// Generous to the CPU, since an error the other way would make the program slower.
constexpr double kFlopsPerCore = 40e9;
constexpr double kMemoryPerCore = 10e9;
constexpr double kMostMemory = 200e9;
constexpr double kReferenceFlops = 8e9;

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

CpuRates estimate_cpu_rates(const host::HostBlas& blas) {
  const bool on_host = blas.function(Routine::gemm, Precision::d) != nullptr;
  const int cpus = on_host ? usable_cpus() : std::min(usable_cpus(), configured_threads());
  const double flops = on_host && !host::is_optimised(blas) ? kReferenceFlops : kFlopsPerCore * cpus;
  return {flops, std::min(kMemoryPerCore * cpus, kMostMemory)};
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
