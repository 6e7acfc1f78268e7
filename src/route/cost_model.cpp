#include "route/cost_model.h"

#include <algorithm>

#include "core/cpu_count.h"
#include "core/once.h"
#include "cpu/parallel.h"
#include "gpu/planners/schedule.h"
#include "route/on_cpu.h"

namespace gpublas::route {
namespace {

// First guesses, which the router corrects. They are generous, since an error the other way would slow the program.
constexpr double kFlopsPerCore = 40e9;
constexpr double kMemoryPerCore = 10e9;
constexpr double kMostMemory = 200e9;
// Sharing a call among threads.
constexpr double kCpuLatency = 15e-6;

// The first upload, a kernel and the last download.
constexpr double kGpuLatency = 50e-6;
// Threads are woken to copy more than a few vectors.
constexpr double kWakeSeconds = 150e-6;
constexpr double kBytesThatWake = 512 << 10;
// The device calls for one kernel and its two uploads, which is what limits a plan of tiny tiles.
constexpr double kStepSeconds = 40e-6;
// The share of the shorter stages that the longest does not hide.
constexpr double kUnhidden = 0.35;
// Both directions together carry this much more than one alone.
constexpr double kTwoWayGain = 1.4;

double total_flops(const gpu::Task& task) { return task.call.flops() * static_cast<double>(task.count); }

double total_bytes(const gpu::Task& task) {
  double bytes = 0;
  for (const Role role : kRoles) bytes += task.call.bytes_touched(role);
  return bytes * static_cast<double>(task.count);
}

}  // namespace

CpuRates rates_of_cores(int cores) { return {kFlopsPerCore * cores, std::min(kMemoryPerCore * cores, kMostMemory)}; }

CpuRates estimate_cpu_rates(const Call& call) {
  const host::HostBlas& blas = host::host_blas(call.family);
  if (!suits_host(call, blas)) return rates_of_cores(cpu::most_threads());
  const int cpus = once([] { return usable_cpus(); });
  const int threads = blas.threads();
  return rates_of_cores(threads > 0 ? std::min(threads, cpus) : cpus);
}

double cpu_seconds(const gpu::Task& task, const CpuRates& rates) {
  const double compute = total_flops(task) / (rates.double_flops * (is_double(task.call.precision) ? 1 : 2));
  return kCpuLatency + std::max(compute, total_bytes(task) / rates.memory);
}

double least_gpu_seconds(const gpu::Task& task) {
  const gpu::Rates typical;
  double travelling = 0;
  for (const Role role : kRoles) travelling += task.travels(role) ? task.call.bytes_touched(role) : 0;
  return std::max({total_flops(task) / typical.double_flops, total_bytes(task) / typical.memory,
                   travelling * static_cast<double>(task.count) / typical.link});
}

std::optional<double> gpu_seconds(const gpu::Task& task, const gpu::Resources& resources) {
  const std::optional<gpu::Layout> layout = gpu::planner_for(task)->layout(task, resources);
  if (!layout) return std::nullopt;
  const auto [up, down, staged] = gpu::traffic(task, *layout);
  const gpu::Rates& rates = resources.rates;
  const double transfer = std::max({std::max(up, down) / rates.link, (up + down) / (kTwoWayGain * rates.link),
                                    staged / gpu::staging_rate(resources.threads)});
  const double compute = std::max({total_flops(task) / rates.flops(task.call.precision),
                                   total_bytes(task) / rates.memory, kStepSeconds * (layout->steps - 1)});
  const double latency = kGpuLatency + (staged > kBytesThatWake ? kWakeSeconds : 0);
  return latency + std::max(transfer, compute) + kUnhidden * std::min(transfer, compute);
}

}  // namespace gpublas::route
