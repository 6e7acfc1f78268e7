#include "route/choice/cost_model.h"

#include <algorithm>

#include "core/once.h"
#include "core/settings.h"
#include "cpu/parallel.h"
#include "gpu/planners/planner.h"
#include "route/on_cpu.h"

namespace gpublas::route {
namespace {

// First guesses, which the router corrects. They are generous, since an error the other way would slow the program.
constexpr double kFlopsPerCore = 40e9;
constexpr double kMemoryPerCore = 10e9;
constexpr double kMostMemory = 200e9;
// Sharing a call, for each thread.
constexpr double kCpuLatency = 3e-6;
// A factorisation has half its pace at this order for each further thread, as they wait for its serial steps.
constexpr double kOrderPerThread = 100;

// The first upload, a kernel and the last download.
constexpr double kGpuLatency = 50e-6;
// Of the threads that copy.
constexpr double kWakeSeconds = 150e-6;
// The device calls for one kernel and its two uploads, which is what limits a plan of tiny tiles.
constexpr double kStepSeconds = 40e-6;
// The small kernels and the round trips that check a solver's result.
constexpr double kCheckSeconds = 150e-6;
// The share of the shorter stages that the longest does not hide.
constexpr double kUnhidden = 0.35;

double total_bytes(const gpu::Task& task) {
  double bytes = 0;
  for (const Role role : kRoles) bytes += task.call.bytes_touched(role);
  return bytes * static_cast<double>(task.count);
}

CpuRates rates_of_host(const host::HostBlas& blas) {
  const int cpus = once([] { return usable_cpus(); });
  const int threads = blas.threads().count();
  return rates_of_cores(threads > 0 ? std::min(threads, cpus) : cpus);
}

double seconds_on_cpu(double flops, double bytes, Precision precision, const CpuRates& rates) {
  return kCpuLatency * rates.threads +
         std::max(flops / (rates.double_flops * (is_double(precision) ? 1 : 2)), bytes / rates.memory);
}

double gpu_latency(const gpu::Traffic& traffic, const gpu::Resources& resources) {
  return kGpuLatency + (traffic.staged > gpu::kBytesThatWake && resources.threads > 1 ? kWakeSeconds : 0);
}

double link_seconds(const gpu::Traffic& traffic, const gpu::Rates& rates) {
  return std::max({traffic.up, traffic.down, (traffic.up + traffic.down) / gpu::kTwoWayGain}) / rates.link;
}

}  // namespace

CpuRates rates_of_cores(int cores) {
  return {kFlopsPerCore * cores, std::min(kMemoryPerCore * cores, kMostMemory), cores};
}

CpuRates estimate_cpu_rates(const Call& call) {
  const host::HostBlas& blas = host::host_of(call.head());
  return suits_host(call, blas) ? rates_of_host(blas) : rates_of_cores(cpu::most_threads());
}

CpuRates estimate_cpu_rates(const SolverCall& call) {
  const host::HostBlas& blas = host::host_of(call.head());
  return blas.path() != nullptr ? rates_of_host(blas) : rates_of_cores(cpu::most_threads());
}

double cpu_seconds(const gpu::Task& task, const CpuRates& rates) {
  return seconds_on_cpu(task.flops(), total_bytes(task), task.call.precision, rates);
}

double cpu_seconds(const solvers::Task& task, const CpuRates& rates) {
  const Pace& pace = task.facts.pace;
  const CpuRates own = pace.is_serial ? rates_of_cores(1) : rates;
  const auto order = static_cast<double>(std::max({task.matrix().rows, task.matrix().cols, Index{1}}));
  const double share = order / (order + kOrderPerThread * (own.threads - 1));
  return seconds_on_cpu(task.flops() / (share * pace.on_cpu), task.touched_bytes, task.call.precision, own);
}

std::optional<GpuTimes> gpu_times(const gpu::Task& task, const gpu::Resources& resources) {
  const std::optional<gpu::Layout> layout = gpu::planner_for(task)->layout(task, resources);
  if (!layout) return std::nullopt;
  const gpu::Traffic traffic = gpu::traffic(task, *layout);
  const gpu::Rates& rates = resources.rates;
  const double link = link_seconds(traffic, rates);
  const double transfer = std::max(link, traffic.staged / gpu::staging_rate(resources.threads));
  const double compute = std::max({layout->share_of_flops * task.flops() / rates.flops(task.call),
                                   total_bytes(task) / rates.memory, kStepSeconds * (layout->steps - 1)});
  return GpuTimes{
      gpu_latency(traffic, resources) + std::max(transfer, compute) + kUnhidden * std::min(transfer, compute),
      std::max({link, compute, kStepSeconds})};
}

// Few solvers overlap their transfers, and the router learns of those that do.
std::optional<GpuTimes> gpu_times(const solvers::Task& task, const gpu::Resources& resources) {
  if (task.device_bytes > static_cast<double>(resources.memory)) return std::nullopt;
  const auto [up, down, staged] = task.traffic;
  const gpu::Rates& rates = resources.rates;
  const Pace& pace = task.facts.pace;
  const double transfer = std::max((up + down) / rates.link, staged / gpu::staging_rate(resources.threads));
  const double compute =
      std::max(task.flops() / (pace.on_gpu * rates.flops(task.call.precision)), task.touched_bytes / rates.memory);
  const auto columns = static_cast<double>(std::min(task.matrix().rows, task.matrix().cols));
  // The small kernels of several solvers overlap only in part.
  const double serial = columns * pace.column_seconds + kCheckSeconds;
  return GpuTimes{gpu_latency(task.traffic, resources) + transfer + compute + serial,
                  std::max(link_seconds(task.traffic, rates), compute + serial / 2)};
}

}  // namespace gpublas::route
